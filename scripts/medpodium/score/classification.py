"""A table of classes or probabilities against the true classes."""

from pathlib import Path

import pandas as pd

from medpodium.config.tasks import Classification
from medpodium.io.errors import FileError
from medpodium.io.tables import is_blank, parse_numbers, read_table
from medpodium.score.predictions import as_scores, judge, match_rows

_ROUNDING = 1e-6
# With more values than this out of range, those in range are no probabilities either.
_MOST_STRAYS = 0.1


def score_classes(
    path: Path, truth: pd.Series, task: Classification, positive: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The scores, and the ids that are no case. `truth` holds class numbers by case."""
    binary = len(task.classes) == 2
    columns = ["probability"] if binary else [f"probability_{name}" for name in task.classes]
    table = read_table(path, ["case"], ["label", *columns])
    given = _given_columns(table, columns, path)
    rows, extra = match_rows(table[["case", *given]], list(truth.index), path)
    flipped = positive is not None and task.class_number(positive) == 0
    values = pd.DataFrame(index=rows.index, columns=["label", *columns], dtype=float)
    for name in given:
        read = (
            _classes(rows[name], task, flipped) if name == "label" else _chances(rows[name], path)
        )
        values[name] = read
    verdict = judge(rows[given], values, "a class or a probability")
    chances = values[columns]
    if binary:
        chances = 1 - chances if flipped else chances
        decided = ((values["probability"] >= 0.5) != flipped).astype(float)
    else:
        chances = chances.set_axis(
            [f"probability_{n}" for n in range(len(columns))], axis="columns"
        )
        decided = pd.Series(chances.fillna(0).to_numpy().argmax(axis=1), rows.index)
    if "label" in given:
        both = (verdict["status"] == "ok") & chances.notna().all(axis="columns")
        _require_agreement(values["label"][both], chances[both], path)
        decided = values["label"]
    answers = pd.concat([decided.rename("predicted"), chances], axis="columns").set_axis(
        rows["case"]
    )
    answers = truth.to_frame("truth").join(answers)
    return as_scores(answers, verdict.set_axis(rows["case"]), label=""), extra


def _given_columns(table: pd.DataFrame, probabilities: list[str], path: Path) -> list[str]:
    given = [
        name
        for name in ["label", *probabilities]
        if name in table and not is_blank(table[name]).all()
    ]
    absent = [name for name in probabilities if name not in given]
    if not given:
        header = ", ".join(table.columns)
        raise FileError(
            path, f"has no values under 'label' or '{absent[0]}'. Its header is: {header}"
        )
    if 0 < len(absent) < len(probabilities):
        raise FileError(path, f"has probabilities for some classes, but none under '{absent[0]}'")
    return given


def _classes(cells: pd.Series, task: Classification, flipped: bool) -> pd.Series:
    """Class numbers. A method's label 1 is its own positive class; a name is always itself."""
    names = {name.casefold() for name in task.classes}

    def number(word: str) -> int | None:
        found = task.class_number(word)
        return (
            1 - found if flipped and found is not None and word.casefold() not in names else found
        )

    return cells.map({word: number(word) for word in cells.unique()}).astype(float)


def _chances(cells: pd.Series, path: Path) -> pd.Series:
    numbers = parse_numbers(cells, path)
    if cells.str.endswith("%").any():
        raise FileError(path, f"'{cells.name}' holds percentages. Give probabilities, from 0 to 1.")
    stray = (numbers < -_ROUNDING) | (numbers > 1 + _ROUNDING)
    if stray.sum() > max(1, _MOST_STRAYS * numbers.count()):
        low, high = numbers.min(), numbers.max()
        guess = "logits" if low < 0 else "percentages" if high <= 100 else "scores"
        raise FileError(
            path,
            f"'{cells.name}' runs from {low:.4g} to {high:.4g}, like {guess}. "
            "Give probabilities, from 0 to 1.",
        )
    return numbers.mask(stray).clip(0, 1)


def _require_agreement(labels: pd.Series, chances: pd.DataFrame, path: Path) -> None:
    """Tables are often saved with the true label beside the probability. That would score 100%."""
    if chances.shape[1] == 1:
        agree = not chances[labels == 0].max().item() > chances[labels == 1].min().item()
    else:
        values = chances.to_numpy()
        agree = (values[range(len(values)), labels.astype(int)] == values.max(axis=1)).all()
    if not agree:
        raise FileError(
            path,
            "its labels do not follow from its probabilities, so 'label' may hold the truth. "
            "Keep only the column or columns that hold the prediction.",
        )
