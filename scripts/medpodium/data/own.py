"""A user's own benchmark: one CSV file that lists the cases."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from medpodium.config.tasks import AnyTask, Classification, Measurement
from medpodium.data.table import RESERVED
from medpodium.data.truth import class_numbers, measured_values, require_filled
from medpodium.io.errors import FileError
from medpodium.io.tables import is_blank, one_row_each, read_table

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= {"val": "val", "valid": "val", "validation": "val"}
# Left unread, such a column would let one patient onto both sides of a split.
_GROUP_COLUMNS = (
    "group",
    "patient",
    "patient_id",
    "subject",
    "subject_id",
    "participant",
    "participant_id",
)


def read(path: Path, tasks: Mapping[str, AnyTask]) -> dict[str, pd.DataFrame]:
    """Each task's cases. A row with no truth for a task is no case of that task."""
    truths = list(dict.fromkeys(name for task in tasks.values() for name in _columns(task)))
    table = read_table(path, ["case", *truths], ["image", "split", *_GROUP_COLUMNS])
    table = one_row_each(table, ["case"], path)
    _require_file_names(require_filled(table["case"], path), path)
    common = table.drop(columns=truths)
    for name in filter(common.__contains__, RESERVED):
        raise FileError(path, f"has a column '{name}', which medpodium sets. Rename it.")
    common["image"] = table["image"].str.replace("\\", "/") if "image" in table else ""
    common["group"] = _patients(common, path)
    if "split" in table:
        common["split"] = _splits(table["split"], path)
    return {
        name: common.join(_truth(table, task, path), how="inner") for name, task in tasks.items()
    }


def _patients(table: pd.DataFrame, path: Path) -> pd.Series | str:
    """The column that names the patient. Several must sort the cases alike."""
    given = table[[name for name in _GROUP_COLUMNS if name in table]]
    filled = {name: cells.mask(is_blank(cells), "") for name, cells in given.items()}
    filled = {name: cells for name, cells in filled.items() if (cells != "").any()}
    if len({pd.factorize(cells)[0].tobytes() for cells in filled.values()}) > 1:
        names = " and ".join(f"'{name}'" for name in filled)
        raise FileError(path, f"has {names}, which disagree on the patients. Rename all but one.")
    for cells in filled.values():  # P01 and p01 are safer taken for one patient than for two
        return cells.groupby(cells.str.casefold()).transform("min")
    return ""


def _columns(task: AnyTask) -> list[str]:
    return task.truth if isinstance(task, Measurement) else [task.truth]


def _truth(table: pd.DataFrame, task: AnyTask, path: Path) -> pd.DataFrame:
    if isinstance(task, Measurement):
        return measured_values(table, task.truth, path)
    cells = table.loc[table[task.truth] != "", task.truth]
    if isinstance(task, Classification):
        return class_numbers(cells, task, path).to_frame("truth")
    return cells.str.replace("\\", "/").to_frame("truth")


def _require_file_names(cases: pd.Series, path: Path) -> None:
    """Masks are named after their case, also where letter case is not told apart."""
    unfit = cases[cases.str.contains(r"^[.=+@]|[/\\]")]
    if len(unfit):
        cause = "a case's name cannot hold a slash, or start with any of . = + @"
        raise FileError(path, f"line {unfit.index[0]}: '{unfit.iloc[0]}': {cause}")
    twins = cases[cases.str.casefold().duplicated()]
    if len(twins):
        cause = "differs from an earlier case only in letter case"
        raise FileError(path, f"line {twins.index[0]}: '{twins.iloc[0]}' {cause}")


def _splits(cells: pd.Series, path: Path) -> pd.Series:
    splits = cells.str.casefold().map(_SPLITS)
    unknown = cells[splits.isna()]
    if len(unknown):
        cause = f"the split '{unknown.iloc[0]}' is none of train, val and test"
        raise FileError(path, f"line {unknown.index[0]}: {cause}")
    return splits
