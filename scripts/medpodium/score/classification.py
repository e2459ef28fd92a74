"""A table of classes or probabilities against the true classes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.config.metrics import PROBABILITY_ROUNDING
from medpodium.config.tasks import Classification
from medpodium.io.errors import FileError
from medpodium.io.tables import is_blank, parse_numbers, read_table
from medpodium.score.predictions import as_scores, judge, match_rows

# With more values than this out of range, those in range are no probabilities either.
_MOST_STRAYS = 0.1
_LIKE_A_PREDICTION = re.compile("pred|prob|logit|score|output|guess", re.IGNORECASE)
_KEEP_ONE = "Keep only the prediction, under 'label' or as probabilities."


def score_classes(
    path: Path | None, truth: pd.Series, task: Classification, positive: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The scores, and the ids that are no case. `truth` holds class numbers by case."""
    binary = len(task.classes) == 2
    columns = ["probability"] if binary else [f"probability_{name}" for name in task.classes]
    numbered = columns if binary else [f"probability_{n}" for n in range(len(columns))]
    if path is None:
        blank = truth.to_frame("truth").reindex(columns=["truth", "predicted", *numbered])
        return as_scores(blank, pd.DataFrame(columns=["status", "detail"], dtype=str), ""), []
    table = read_table(path, ["case"], ["label", *columns])
    given = _given_columns(table, task, columns, path)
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
        chances = chances.apply(_complement) if flipped else chances
        decided = ((values["probability"] >= 0.5) != flipped).astype(float)
    else:
        chances = chances.set_axis(numbered, axis="columns")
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


def _given_columns(
    table: pd.DataFrame, task: Classification, probabilities: list[str], path: Path
) -> list[str]:
    def has_values(name: str) -> bool:
        # A class may well be called "none".
        words = pd.Series(table[name].unique(), dtype=str)
        return not is_blank(words).all() or any(
            task.class_number(word) is not None for word in words
        )

    given = [name for name in ["label", *probabilities] if name in table and has_values(name)]
    if given == ["label"]:
        for other in filter(_LIKE_A_PREDICTION.search, table.columns.difference(probabilities)):
            raise FileError(
                path, f"has a column '{other}', so 'label' may hold the truth. {_KEEP_ONE}"
            )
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
    stray = (numbers < -PROBABILITY_ROUNDING) | (numbers > 1 + PROBABILITY_ROUNDING)
    if stray.sum() > max(1, _MOST_STRAYS * numbers.count()):
        low, high = numbers.min(), numbers.max()
        guess = "logits" if low < 0 else "percentages" if high <= 100 else "scores"
        raise FileError(
            path,
            f"'{cells.name}' runs from {low:.4g} to {high:.4g}, like {guess}. "
            "Give probabilities, from 0 to 1.",
        )
    return numbers.mask(stray).clip(0, 1)


def _complement(chances: pd.Series) -> pd.Series:
    """1 - p, nudged where rounding would merge tiny probabilities and so change the AUROC."""
    distinct = np.unique(chances.dropna())
    bits, steps = (1 - distinct).view(np.int64), np.arange(len(distinct))
    falling = (np.minimum.accumulate(bits + steps) - steps).view(float)
    return chances.map(pd.Series(falling, distinct))


def _require_agreement(labels: pd.Series, chances: pd.DataFrame, path: Path) -> None:
    """Tables are often saved with the true label beside the probability. That would score 100%."""
    values, numbers = chances.to_numpy(), labels.to_numpy(int)
    if values.shape[1] == 1:
        values = values[:, 0]
        highest_no = values[numbers == 0].max(initial=-1)
        lowest_yes = values[numbers == 1].min(initial=2)
        agree, undecided = highest_no <= lowest_yes, (values == highest_no) & (values == lowest_yes)
    else:
        is_top = values == values.max(axis=1, keepdims=True)
        agree, undecided = is_top[range(len(values)), numbers].all(), is_top.sum(axis=1) > 1
    # Rounded probabilities leave a few labels undecided, but never most of them.
    if not agree or undecided.sum() > len(labels) / 2:
        cause = "its labels do not follow from its probabilities, so 'label' may hold the truth."
        raise FileError(path, f"{cause} {_KEEP_ONE}")
