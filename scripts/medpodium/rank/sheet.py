"""The long table of scores as arrays over method, label and case."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from medpodium.config.metrics import FAILURES, without_unit
from medpodium.io.errors import InputError, some

STATUSES = ("ok", "empty_prediction", "empty_reference", "both_empty", *FAILURES)
MISSING = STATUSES.index("missing")
DOES_NOT_APPLY = -1
MOST_METHODS = 200
MOST_VALUES = 250_000_000
_ROWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Sheet:
    """A task's scores. No order in it depends on the order of the rows that it came from."""

    methods: list[str]  # by name, the ranked ones first
    ranked: int
    labels: list[str]
    cases: pd.DataFrame  # by patient, then case
    group: np.ndarray  # each case's patient, numbered from 0
    values: dict[str, np.ndarray]  # by metric; NaN where there is none
    status: np.ndarray  # a place in STATUSES, or DOES_NOT_APPLY

    @property
    def failed(self) -> np.ndarray:
        return self.status >= MISSING

    def name_with_unit(self, metric: str) -> str:
        """The name under which the scores hold a metric."""
        names = [name for name in self.values if without_unit(name) == metric]
        if len(names) > 1:
            raise InputError(f"The scores mix {' and '.join(names)}, which cannot be averaged.")
        return names[0] if names else metric

    def metric(self, name: str) -> np.ndarray:
        if name in self.values:
            return self.values[name]
        if not self.failed[self.status != DOES_NOT_APPLY].all():
            raise InputError(f"The scores have no '{name}'. They have: {some(self.values, 20)}.")
        return np.full(self.status.shape, np.nan)

    def truth(self, truth: pd.DataFrame, column: str) -> np.ndarray:
        """A column of the table of truth, by label and case."""
        return _by_label_and_case(truth, truth[column], self.labels, self.cases)


def read_sheet(
    scores: pd.DataFrame, truth: pd.DataFrame, cases: pd.DataFrame, unranked: Collection[str] = ()
) -> Sheet:
    """Lay out the scores of the cases and labels that `truth` has. An absent row is `missing`."""
    names = sorted(scores["method"].unique())
    methods = sorted(names, key=lambda name: name in unranked)
    cases = _by_patient(cases[cases["case"].isin(set(truth["case"]))])
    if not methods or cases.empty:
        raise InputError("There is nothing to rank: no case has both a truth and a score.")
    labels = list(truth["label"].unique())
    metrics = list(scores["metric"].unique())
    shape = (len(methods), len(labels), len(cases))
    _refuse_too_large(len(metrics), *shape)
    values = np.full((len(metrics), *shape), np.nan)
    status = np.full(shape, DOES_NOT_APPLY, np.int8)
    axes = {"metric": metrics, "method": methods, "label": labels, "case": cases["case"]}
    indexes = {column: pd.Index(names) for column, names in axes.items()}
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        _fill(values, status, scores.iloc[start : start + _ROWS_AT_ONCE], indexes)
    applies = ~np.isnan(_by_label_and_case(truth, np.zeros(len(truth)), labels, cases))
    status[status == DOES_NOT_APPLY] = MISSING
    status[:, ~applies] = DOES_NOT_APPLY
    values[:, :, ~applies] = np.nan
    ranked = sum(name not in unranked for name in methods)
    group = pd.factorize(cases["group"])[0]
    return Sheet(
        methods, ranked, labels, cases, group, dict(zip(metrics, values, strict=True)), status
    )


def _refuse_too_large(metrics: int, methods: int, labels: int, cases: int) -> None:
    if methods > MOST_METHODS:
        raise InputError(
            f"There are {methods:,} methods, and at most {MOST_METHODS} can be ranked."
        )
    if metrics * methods * labels * cases > MOST_VALUES:
        raise InputError(
            f"{methods} methods × {cases:,} cases × {labels:,} labels × {metrics:,} metrics are "
            f"more than the {MOST_VALUES:,} values that can be ranked."
        )


def _by_patient(cases: pd.DataFrame) -> pd.DataFrame:
    cases = cases.astype(str).fillna("")
    cases["group"] = cases["group"].mask(cases["group"] == "", cases["case"])
    return cases.sort_values(["group", "case"], ignore_index=True)


def _fill(
    values: np.ndarray, status: np.ndarray, rows: pd.DataFrame, indexes: dict[str, pd.Index]
) -> None:
    places = np.array([_places(rows[column], index) for column, index in indexes.items()])
    codes = _places(rows["status"], pd.Index(STATUSES)).astype(np.int8)
    if (codes < 0).any():
        raise InputError(
            f"The scores have an unknown status '{rows['status'][codes < 0].iloc[0]}'."
        )
    wanted = (places >= 0).all(axis=0)
    places = places[:, wanted]
    values[tuple(places)] = np.where(codes < MISSING, rows["value"].to_numpy(float), np.nan)[wanted]
    np.maximum.at(status, tuple(places[1:]), codes[wanted])


def _places(column: pd.Series, index: pd.Index) -> np.ndarray:
    """Where each cell stands in `index`, or -1. Only the distinct cells are looked up."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return index.get_indexer(distinct)[codes]


def _by_label_and_case(
    truth: pd.DataFrame, values: pd.Series | np.ndarray, labels: Sequence[str], cases: pd.DataFrame
) -> np.ndarray:
    label = _places(truth["label"], pd.Index(labels))
    case = _places(truth["case"], pd.Index(cases["case"]))
    result = np.full((len(labels), len(cases)), np.nan)
    result[label[case >= 0], case[case >= 0]] = np.asarray(values, float)[case >= 0]
    return result
