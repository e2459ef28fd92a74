"""A table of quantities against the measured ones."""

from pathlib import Path

import pandas as pd

from medpodium.io.errors import FileError
from medpodium.io.tables import parse_numbers, read_table
from medpodium.score.predictions import as_scores, judge, match_rows


def score_measurements(path: Path, truth: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The scores, and the ids that are no case. `truth` has a column for each quantity, by case.

    A quantity that was not measured is left out for every method.
    """
    names = list(truth.columns)
    table = read_table(path, ["case"], names, unnamed="case")
    if not set(names) & set(table):
        header = ", ".join(table.columns)
        raise FileError(
            path, f"has none of the columns {', '.join(names)}. Its header is: {header}"
        )
    rows, extra = match_rows(
        table.reindex(columns=["case", *names], fill_value=""), list(truth.index), path
    )
    scores = pd.concat(_score_quantity(rows, truth[name].dropna(), path) for name in names)
    order = {case: position for position, case in enumerate(truth.index)}
    return scores.sort_values("case", key=lambda cases: cases.map(order), kind="stable"), extra


def _score_quantity(rows: pd.DataFrame, truth: pd.Series, path: Path) -> pd.DataFrame:
    name = str(truth.name)
    numbers = parse_numbers(rows[name], path)
    predicted = numbers.where(numbers >= 0)
    verdict = judge(rows[[name]], predicted.to_frame(name), "a number of 0 or more")
    values = truth.to_frame("truth").assign(
        predicted=predicted.set_axis(rows["case"]).reindex(truth.index)
    )
    values["error_percent"] = 100 * (values["predicted"] - truth).abs() / truth
    return as_scores(values, verdict.set_axis(rows["case"]), label=name)
