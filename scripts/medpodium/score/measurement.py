"""A table of quantities against the measured ones."""

from pathlib import Path

import pandas as pd

from medpodium.data.finding import one_each
from medpodium.io.biometry import read_lengths
from medpodium.io.errors import FileError
from medpodium.io.folders import is_folder, list_files
from medpodium.io.submitted import lengths_case
from medpodium.io.tables import parse_numbers, read_table
from medpodium.io.volumes import is_volume
from medpodium.score.predictions import as_scores, find_table, judge, match_rows, with_causes

_LARGEST = 1e100  # beyond it errors or their squares overflow, and with them every failure's price


def score_measurements(path: Path | None, truth: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The scores, and the ids that are no case. `truth` has a column for each quantity, by case.

    A quantity that was not measured is left out for every method.
    """
    names = list(truth.columns)
    causes: dict[str, str] = {}
    if path is None:
        table, path = pd.DataFrame(columns=["case"], dtype=str), Path()
    elif is_folder(path) and (files := _files_by_case(path)):
        table, causes = _read_each(files, names)
    else:
        table = _read_whole(path := find_table(path), names)
    rows, extra = match_rows(
        table.reindex(columns=["case", *names], fill_value=""), list(truth.index), path
    )
    scores = pd.concat(
        (_score_quantity(rows, truth[name].dropna(), path) for name in names), ignore_index=True
    )
    scores = with_causes(scores, pd.DataFrame({"detail": causes}).assign(status="unreadable"))
    order = {case: position for position, case in enumerate(truth.index)}
    return scores.sort_values("case", key=lambda cases: cases.map(order), kind="stable"), extra


def _read_whole(path: Path, names: list[str]) -> pd.DataFrame:
    table = read_table(path, ["case"], names, unnamed="case")
    if not set(names) & set(table):
        header = ", ".join(table.columns)
        raise FileError(
            path, f"has none of the columns {', '.join(names)}. Its header is: {header}"
        )
    return table


def _files_by_case(folder: Path) -> dict[str, Path]:
    """FeTA's layout: for each case its table, or else its landmarks."""
    names = [name for name in list_files(folder, ("",)) if lengths_case(name)]
    tables, landmarks = (
        one_each(folder, ((str(lengths_case(n)), n) for n in names if is_volume(Path(n)) == kind))
        for kind in (False, True)
    )
    return {case: folder / name for case, name in (landmarks | tables).items()}


def _read_each(files: dict[str, Path], names: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """One row a case, and the cause for each file that cannot be read."""
    rows, causes = [], {}
    for case, path in files.items():
        try:
            rows.append({"case": case} | read_lengths(path, names))
        except FileError as error:
            causes[case] = f"{path.name} {error.cause}"
    return pd.DataFrame(rows, columns=["case", *names], dtype=str), causes


def _score_quantity(rows: pd.DataFrame, truth: pd.Series, path: Path) -> pd.DataFrame:
    name = str(truth.name)
    numbers = parse_numbers(rows[name], path)
    predicted = numbers.where(numbers.between(0, _LARGEST))
    verdict = judge(rows[[name]], predicted.to_frame(name), "a usable number of 0 or more")
    values = truth.to_frame("truth").assign(
        predicted=predicted.set_axis(rows["case"]).reindex(truth.index)
    )
    values["error_percent"] = 100 * (values["predicted"] - truth).abs() / truth
    return as_scores(values, verdict.set_axis(rows["case"]), label=name)
