"""The long table of scores as arrays over run, label and case."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from medpodium.config.base import MOST_METHODS
from medpodium.config.metrics import FAILURES, without_unit
from medpodium.io.errors import InputError, some
from medpodium.rank.runs import Runs

STATUSES = ("ok", "empty_prediction", "empty_reference", "both_empty", *FAILURES)
MISSING = STATUSES.index("missing")
DOES_NOT_APPLY = -1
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
    runs: Runs  # whose the rows of these arrays are
    run_names: list[str]

    @cached_property
    def rivals(self) -> Runs:
        """The runs of the ranked methods, which are the first rows."""
        return Runs(self.runs.counts[: self.ranked])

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
    runs = _runs(scores, methods)
    shape = (len(runs), len(labels), len(cases))
    _refuse_too_large(len(metrics), *shape)
    values = np.full((len(metrics), *shape), np.nan)
    status = np.full(shape, DOES_NOT_APPLY, np.int8)
    axes = {"metric": metrics, "label": labels, "case": cases["case"]}
    indexes = {column: pd.Index(names) for column, names in axes.items()}
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        _fill(values, status, scores.iloc[start : start + _ROWS_AT_ONCE], runs, indexes)
    applies = ~np.isnan(_by_label_and_case(truth, np.zeros(len(truth)), labels, cases))
    status[status == DOES_NOT_APPLY] = MISSING
    status[:, ~applies] = DOES_NOT_APPLY
    values[:, :, ~applies] = np.nan
    ranked = sum(name not in unranked for name in methods)
    group = pd.factorize(cases["group"])[0]
    by_metric = dict(zip(metrics, values, strict=True))
    owned = Runs(runs["method"].value_counts()[methods])
    return Sheet(methods, ranked, labels, cases, group, by_metric, status, owned, list(runs["run"]))


def _runs(scores: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """The `method` and `run` of each row of the arrays."""
    if "run" not in scores:
        return pd.DataFrame({"method": methods, "run": ""})
    pairs = scores[["method", "run"]].drop_duplicates().itertuples(index=False)
    ordered = sorted(pairs, key=lambda pair: (methods.index(pair.method), len(pair.run), pair.run))
    return pd.DataFrame(ordered)


def _run_places(rows: pd.DataFrame, runs: pd.DataFrame) -> np.ndarray:
    methods, names = (pd.Index(runs[column].unique()) for column in ("method", "run"))
    place = np.zeros((len(methods), len(names)), int)
    place[methods.get_indexer(runs["method"]), names.get_indexer(runs["run"])] = range(len(runs))
    run = _places(rows["run"], names) if "run" in rows else 0
    return place[_places(rows["method"], methods), run]


def _refuse_too_large(metrics: int, methods: int, labels: int, cases: int) -> None:
    if methods > MOST_METHODS:
        raise InputError(
            f"There are {methods:,} methods, and at most {MOST_METHODS} can be ranked. "
            "Each run of a method counts as one."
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
    values: np.ndarray,
    status: np.ndarray,
    rows: pd.DataFrame,
    runs: pd.DataFrame,
    indexes: dict[str, pd.Index],
) -> None:
    metric, label, case = (_places(rows[column], index) for column, index in indexes.items())
    places = np.array([metric, _run_places(rows, runs), label, case])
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
