"""Ranks any table of per-case values: the library side of `medpodium rank`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import numpy as np
import pandas as pd

from medpodium.config.metrics import (
    PIXEL_COUNTS,
    Scale,
    known_metric,
)
from medpodium.config.tasks import Scheme
from medpodium.io.errors import FileError, InputError, some, suggestion
from medpodium.rank.analysis import analyse_field
from medpodium.rank.field import Field, Finding, Rule
from medpodium.rank.measures import CaseMeasure, Measure, per_case
from medpodium.rank.prices import twice_the_worst
from medpodium.rank.rows import read_rows
from medpodium.rank.sheet import MISSING, Sheet, read_sheet

SCHEMES: tuple[str, ...] = get_args(Scheme)
# What scores.csv holds beside its metrics.
_NOT_SCORES = ("truth", "predicted", "probability", *PIXEL_COUNTS)
_LIKE_A_COST = re.compile(r"dist|error|loss|hausd|\b(hd\d*|asd|msd|mae|r?mse)\b")
_TAKEN = ("rank", "method", "missing", "mean_rank", "median_rank", "rank_sum", "median")


def rank_table(
    source: Path | str | pd.DataFrame,
    *,
    scheme: str = "mean-then-rank",
    lower_is_better: bool = False,
    by: Sequence[str] = (),
    missing: float | None = None,
    metrics: Sequence[str] = (),
    seed: int = 0,
    resamples: int = 1000,
) -> dict[str, pd.DataFrame]:
    """The tables of `analyse`, from `method, case, value` and any `label, metric, group, run`.

    `lower_is_better` is for the metrics whose direction is not known, `by` names the columns that
    give subgroups, and `missing` is what an absent value counts as. `metrics` chooses some of the
    table's metrics to rank by.
    """
    by = [by] if isinstance(by, str) else by
    field = read_field(source, scheme, lower_is_better, by, missing, metrics)
    return analyse_field(field, by, seed, resamples)


def read_field(
    source: Path | str | pd.DataFrame,
    scheme: str,
    lower_is_better: bool = False,
    by: Sequence[str] = (),
    missing: float | None = None,
    metrics: Sequence[str] = (),
) -> Field:
    if scheme not in SCHEMES:
        raise InputError(f"Unknown scheme '{scheme}'. {suggestion(scheme, SCHEMES)}")
    if missing is not None and not np.isfinite(missing):
        raise InputError(f"A missing value must count as a finite number, not as {missing}.")
    path = Path("the table" if isinstance(source, pd.DataFrame) else source)
    rows, cases = read_rows(source if isinstance(source, pd.DataFrame) else path, path, by)
    signs = _signs(_chosen(list(rows["metric"].unique()), metrics, path), lower_is_better, path)
    rows = rows[rows["metric"].isin(list(signs))]
    wanted = {name: _wanted(rows[rows["metric"] == name]) for name in signs}
    sheet = read_sheet(rows, _wanted(rows), cases)
    del rows
    for name in signs.keys() & {"runs", *(f"{each}_sd" for each in signs)}:
        if sheet.runs.several:
            raise FileError(path, f"has a metric '{name}', a name that the leaderboard needs")
    measures: dict[str, Measure] = {}
    notes, status = _assumptions(signs, lower_is_better), sheet.status.copy()
    for name, sign in signs.items():
        failed = np.isnan(sheet.values[name]) & ~np.isnan(sheet.truth(wanted[name], "wanted"))
        measures[name] = measure = _priced(sheet, name, sign, failed, missing, path)
        status[failed & (status < MISSING)] = MISSING
        notes += _lenient(name, measure) if missing is not None else []
    rule = Rule(tuple(signs), cast(Scheme, scheme))
    return Field(
        replace(sheet, status=status), measures, list(signs), {"default": rule}, notes=notes
    )


def _wanted(rows: pd.DataFrame) -> pd.DataFrame:
    """The labels of each case for which any method has a row. The others do not apply."""
    pairs = rows[["label", "case"]].drop_duplicates().astype(str)
    order = sorted(pairs["label"].unique(), key=lambda name: (name.isdigit() and len(name), name))
    return pairs.sort_values("label", key=lambda names: names.map(order.index)).assign(wanted=1.0)


def _chosen(names: list[str], wanted: Sequence[str], path: Path) -> list[str]:
    """The table's metrics that were asked for, in any spelling, or else all."""

    def same(one: str, other: str) -> bool:
        return (known_metric(one) or one.casefold()) == (known_metric(other) or other.casefold())

    for word in wanted:
        if not any(same(word, name) for name in names):
            raise FileError(path, f"has no metric '{word}'. {suggestion(word, names)}")
    return [name for name in names if not wanted or any(same(word, name) for word in wanted)]


def _signs(names: list[str], lower_is_better: bool, path: Path) -> dict[str, int]:
    """The metrics that can rank, each with 1 where higher is better and -1 where lower is."""
    signs = {}
    for name in sorted(names):
        metric = known_metric(name)
        is_input = name in _NOT_SCORES or name.startswith("probability_")
        if name in _TAKEN or name in [f"{each}_{end}" for each in names for end in ("low", "high")]:
            raise FileError(path, f"has a metric '{name}', a name that the leaderboard needs")
        if not (metric or lower_is_better) and _LIKE_A_COST.search(name.lower().replace("_", " ")):
            raise FileError(
                path,
                f"has '{name}', which sounds as if lower is better. Say so with --lower-is-better, "
                "or else rename it.",
            )
        if not is_input and not (metric and metric.scale is Scale.COUNT):
            signs[name] = -1 if (metric.lower_is_better if metric else lower_is_better) else 1
    if not signs:
        raise FileError(
            path,
            f"has nothing to rank by: neither more nor less of {some(names)} is better. "
            "Classes are ranked by the workflow.",
        )
    if lower_is_better and min(signs.values()) > 0:
        raise FileError(path, f"has {some(signs)}, where higher is better, not lower")
    return signs


def _assumptions(signs: dict[str, int], lower_is_better: bool) -> list[Finding]:
    taken = "Lower" if lower_is_better else "Higher"
    return [
        (
            "assumed_direction",
            "",
            "",
            f"'{name}' is not a known metric. {taken} is taken as better.",
        )
        for name in signs
        if name != "value" and not known_metric(name)
    ]


def _priced(
    sheet: Sheet, name: str, sign: int, failed: np.ndarray, missing: float | None, path: Path
) -> CaseMeasure:
    values, metric = sheet.values[name], known_metric(name)
    if np.isnan(values).all():
        raise FileError(path, f"has no number for '{name}'")
    price: np.ndarray | float
    if missing is not None:
        price = missing
    elif metric and metric.scale is Scale.SHARE:
        price = min(np.nanmin(values), 0.0)
    elif metric and metric.lower_is_better:
        price = twice_the_worst(values, failed, sheet, 2 * np.nanmax(values) or 1.0)
    else:
        price = sign * np.nanmin(sign * values)
    return per_case(np.where(failed, price, values), failed, sign, cases_first=True)


def _lenient(name: str, measure: CaseMeasure) -> list[Finding]:
    merit = measure.sign * measure.values
    if not measure.failed.any() or merit[measure.failed].max() <= np.nanmin(merit[~measure.failed]):
        return []
    return [
        ("lenient_missing", "", "", f"A missing '{name}' counts as better than some real ones.")
    ]
