"""Columns of true values, checked cell by cell. Broken truth stops a run."""

from pathlib import Path

import pandas as pd

from medpodium.config.tasks import Classification
from medpodium.data.table import MEASURED
from medpodium.io.errors import FileError
from medpodium.io.tables import require_numbers


def require_filled(cells: pd.Series, path: Path) -> pd.Series:
    blank = cells.index[cells == ""]
    if len(blank):
        raise FileError(path, f"line {blank[0]} has nothing under '{cells.name}'")
    return cells


def class_numbers(cells: pd.Series, task: Classification, path: Path) -> pd.Series:
    """Each cell's class number, as text."""
    numbers = {word: task.class_number(word) for word in require_filled(cells, path).unique()}
    for word, number in numbers.items():
        if number is None:
            classes = ", ".join(task.classes)
            line = cells.index[cells == word][0]
            raise FileError(path, f"line {line}: '{word}' is none of the classes {classes}")
    return cells.map(numbers).astype(str)


def measured_values(table: pd.DataFrame, names: list[str], path: Path) -> pd.DataFrame:
    """The quantities as the case table holds them, for rows that have at least one."""
    values = pd.DataFrame({name: require_numbers(table[name], path) for name in names})
    for name in names:
        bad = values.index[values[name] <= 0]
        if len(bad):
            raise FileError(
                path,
                f"line {bad[0]}: '{name}' is {table.at[bad[0], name]}, but an error in percent "
                "needs a true value above 0. Leave it blank if it was not measured.",
            )
    return values.dropna(how="all").astype(str).fillna("").add_prefix(MEASURED)
