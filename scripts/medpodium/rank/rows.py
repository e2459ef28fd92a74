"""A user's table of per-case values, checked and brought into the form of scores.csv."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.errors import FileError, suggestion
from medpodium.io.folders import stem
from medpodium.io.tables import one_row_each, read_table, require_numbers
from medpodium.rank.sheet import MISSING, STATUSES

_REQUIRED = ("method", "case", "value")
_OPTIONAL = ("label", "metric", "group", "status", "run")
_KEYS = ["method", "case", "label", "metric"]
_MOST_ROWS = 100_000_000  # many methods, labels and metrics for each case
_LARGEST = 1e100  # squares and sums of more would overflow


def read_rows(
    source: Path | pd.DataFrame, path: Path, by: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and one row for each case with its group and the columns `by`."""
    for name in filter(by.__contains__, ("method", "label", "metric", "value", "status")):
        raise FileError(path, f"'{name}' cannot give subgroups, which divide the cases")
    if isinstance(source, Path):
        table = read_table(source, [*_REQUIRED, *by], _OPTIONAL, most_rows=_MOST_ROWS)
    else:
        table = _checked(source, path, by)
    if table.empty:
        raise FileError(path, "has no rows")
    columns = dict.fromkeys([*_KEYS, "group", "status", *by, *filter(table.__contains__, ["run"])])
    rows = pd.DataFrame({name: _text(table, name) for name in columns})
    rows["value"] = _numbers(table["value"], path)
    for name in filter(table.__contains__, ("method", "case", "metric")):
        if (blank := rows[name] == "").any():
            raise FileError(path, f"line {blank.idxmax()} has no {name}")
    if "metric" not in table:
        rows["metric"] = rows["metric"].cat.rename_categories(["value"])
    del table
    rows["case"] = _without_extensions(rows, path)
    rows["status"] = _statuses(rows)
    scores, keys = rows[[*_KEYS, "value", "status"]], _KEYS
    if "run" in rows and (runs := _runs(rows)).any():
        scores, keys = scores.assign(run=_blanked(rows["run"], ~runs)), [*keys, "run"]
    return one_row_each(scores, keys, path), _cases(rows, by, path)


def _runs(rows: pd.DataFrame) -> pd.Series:
    """Which rows are of methods with several runs, that is, with one result in two runs.

    A column of that name may also number folds or scans, which divide the cases.
    """
    scored = rows[[*_KEYS, "run"]].drop_duplicates()
    return rows["method"].isin(scored["method"][scored.duplicated(_KEYS)])


def _blanked(cells: pd.Series, where: pd.Series) -> pd.Series:
    return cells.cat.set_categories(cells.cat.categories.union([""])).mask(where, "")


def _checked(table: pd.DataFrame, path: Path, by: Sequence[str]) -> pd.DataFrame:
    for name in (*_REQUIRED, *by):
        if name not in table:
            raise FileError(path, f"has no column '{name}'. {suggestion(name, map(str, table))}")
    return table.set_axis(pd.RangeIndex(2, len(table) + 2))  # its lines if it were saved


def _text(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as categories of text, which keeps millions of rows small. Absent is blank."""
    if name not in table:
        return pd.Series(
            pd.Categorical.from_codes(np.zeros(len(table), np.int8), [""]), table.index
        )
    codes, cells = pd.factorize(table[name], use_na_sentinel=False)
    return _recoded(codes, ["" if pd.isna(cell) else str(cell) for cell in cells], table.index)


def _recoded(codes: np.ndarray, names: list[str], index: pd.Index) -> pd.Series:
    merged, distinct = pd.factorize(pd.Index(names))
    return pd.Series(pd.Categorical.from_codes(merged[codes], distinct), index)


def _numbers(cells: pd.Series, path: Path) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.astype(float)
    else:
        numbers = require_numbers(cells.astype(str).fillna(""), path)
    if (huge := numbers.abs() > _LARGEST).any():
        line = huge.idxmax()
        raise FileError(
            path, f"line {line}: {numbers[line]:g} is too large. Leave a failure blank."
        )
    return numbers


def _without_extensions(rows: pd.DataFrame, path: Path) -> pd.Series:
    """Ids match with or without a folder and an extension. One method's ids must not collide."""
    given = rows["case"].cat
    ids = _recoded(given.codes.to_numpy(), list(map(stem, given.categories)), rows.index)
    if len(ids.cat.categories) < len(given.categories):
        spelt = rows[["method", "case"]].assign(id=ids).drop_duplicates()
        clashes = spelt[spelt.duplicated(["method", "id"], keep=False)].sort_values(
            ["method", "id"]
        )
        if len(clashes):
            first, second = clashes["case"].iloc[:2]
            raise FileError(path, f"'{first}' and '{second}' are both case '{stem(first)}'")
    return ids


def _statuses(rows: pd.DataFrame) -> pd.Series:
    """A value is scored and a blank fails, whatever the status, which only names the kind."""
    given = rows["status"].cat
    codes = pd.Index(STATUSES).get_indexer(given.categories)[given.codes]
    codes[(codes < 0) | ((codes >= MISSING) & rows["value"].notna())] = 0
    return pd.Series(pd.Categorical.from_codes(codes, STATUSES), rows.index)


def _cases(rows: pd.DataFrame, by: Sequence[str], path: Path) -> pd.DataFrame:
    cases = pd.DataFrame({"case": rows["case"].cat.categories, "fold": ""})
    for name in ("group", *(name for name in by if name != "case")):
        known = rows.loc[rows[name] != "", ["case", name]].drop_duplicates().astype(str)
        if (twice := known["case"].duplicated()).any():
            line = twice.idxmax()
            raise FileError(path, f"line {line} gives case '{known['case'][line]}' a second {name}")
        cases[name] = cases["case"].map(known.set_index("case")[name]).fillna("")
    return cases
