"""Classes and measurements: each case's answer is checked alone, so that it can spoil no other."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from medpodium.config.metrics import PROBABILITY_ROUNDING
from medpodium.config.tasks import Classification, Measurement
from medpodium.models.answers import Row, class_row
from medpodium.models.outside.job import Failure

SUM_ROUNDING = 0.02  # by which probabilities may miss a sum of 1, as with two decimals each


def chance_columns(task: Classification) -> list[str]:
    return list(class_row(task, task.classes))


def valid_row(task: Classification | Measurement, value: Any) -> Row:
    """The row for a class's name, an array of numbers, or cells by their column's name."""
    if isinstance(task, Measurement):
        return _lengths(task, value)
    if isinstance(value, np.ndarray):
        value = _class_cells(task, value)
    cells = value if isinstance(value, Mapping) else {"label": value}
    row = _label(task, cells.get("label")) | _chances(task, cells)
    if not row:
        raise Failure(f"gave nothing under 'label' or '{chance_columns(task)[0]}'")
    return row


def _class_cells(task: Classification, array: np.ndarray) -> Mapping[str, Any]:
    n = len(task.classes)
    if array.size == 1:
        is_chance = n == 2 and array.dtype.kind == "f"
        return {"probability" if is_chance else "label": array.item()}
    if array.size != n or max(array.shape) != n:
        cause = f"gave an array of shape {array.shape}, where the task has {n} classes"
        raise Failure(cause, "unreadable")
    return class_row(task, _probabilities(array.ravel().tolist()))


def _label(task: Classification, label: Any) -> Row:
    if label is None or label == "":
        return {}
    word = f"{label:g}" if isinstance(label, int | float) else label.strip()
    if task.class_number(word) is None:
        raise Failure(f"gave {word[:40]!r}, which is no class of the task", "unreadable")
    return {"label": word}


def _chances(task: Classification, cells: Mapping[str, Any]) -> Row:
    columns = chance_columns(task)
    given = [cells.get(name) for name in columns]
    if all(cell in (None, "") for cell in given):
        return {}
    return dict(zip(columns, _probabilities(given), strict=True))


def _probabilities(given: list[Any]) -> list[float]:
    numbers = list(map(_number, given))
    for cell, number in zip(given, numbers, strict=True):
        if not -PROBABILITY_ROUNDING <= number <= 1 + PROBABILITY_ROUNDING:
            shown = f"{number:.4g}, like a logit," if math.isfinite(number) else f"{cell!r:.40}"
            raise Failure(f"gave {shown} where a probability from 0 to 1 is due", "unreadable")
    if len(numbers) > 1 and abs(sum(numbers) - 1) > SUM_ROUNDING:
        raise Failure(f"gave probabilities that add up to {sum(numbers):.4g}", "unreadable")
    return [min(max(number, 0.0), 1.0) for number in numbers]


def _number(cell: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        return float(cell)
    return math.nan


def _lengths(task: Measurement, value: Any) -> Row:
    """A quantity that is no number of 0 or more is left out, and costs that quantity alone."""
    names = task.truth
    if isinstance(value, np.ndarray) and value.size == len(names):
        value = dict(zip(names, value.ravel().tolist(), strict=True))
    if not isinstance(value, Mapping):
        given = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else "text"
        raise Failure(f"gave {given}, where {', '.join(names)} are due", "unreadable")
    numbers = {name: _number(value.get(name)) for name in names}
    row: Row = {name: number for name, number in numbers.items() if 0 <= number < math.inf}
    if not row:
        raise Failure(f"gave no number of 0 or more for any of {', '.join(names)}", "unreadable")
    return row


def as_table(
    task: Classification | Measurement, rows: Mapping[str, Row], positive: str | None
) -> tuple[pd.DataFrame, dict[str, Failure]]:
    """One table that scoring takes, whichever forms the cases came in, and the misfits."""
    if isinstance(task, Measurement):
        return pd.DataFrame(rows.values(), list(rows), task.truth), {}
    columns, classes = chance_columns(task), _own_order(task, positive)
    table = pd.DataFrame(rows.values(), list(rows), ["label", *columns], dtype=object)
    chances = table[columns].astype(float)
    labelled, weighed = table["label"].notna(), chances.notna().all(axis="columns")
    if not weighed.any():
        names = table["label"].map(lambda label: classes[label] if type(label) is int else label)
        return names.to_frame(), {}
    numbers = table["label"][labelled].map(lambda label: _own_number(task, classes, label))
    for case in table.index[~weighed]:  # a bare label stands for certainty
        chances.loc[case] = np.eye(len(classes))[numbers[case], -len(columns) :]
    if not (labelled & weighed).any():
        return chances, {}
    likeliest = chances.to_numpy().argmax(1) if len(classes) > 2 else chances.iloc[:, 0] >= 0.5
    numbers = (
        numbers.reindex(table.index).fillna(pd.Series(likeliest, table.index, int)).astype(int)
    )
    misfits = _misfits(numbers.to_numpy(), chances.to_numpy())
    failure = Failure("gave a label that does not follow from its probability", "unreadable")
    chances.insert(0, "label", [classes[number] for number in numbers])
    return chances[~misfits], dict.fromkeys(table.index[misfits], failure)


def _own_order(task: Classification, positive: str | None) -> list[str]:
    """The classes as the method numbers them: its label 1 is its own positive class."""
    return task.classes[:: -1 if positive and task.class_number(positive) == 0 else 1]


def _own_number(task: Classification, classes: list[str], label: str | int) -> int:
    if isinstance(label, int):
        return label
    number = task.class_number(label)
    assert number is not None
    is_name = label.casefold() == task.classes[number].casefold()
    return classes.index(task.classes[number]) if is_name else number


def _misfits(numbers: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Labels that are not the likeliest class, or go against the threshold that most obey."""
    if chances.shape[1] > 1:
        return chances[range(len(numbers)), numbers] < chances.max(1)
    chance, is_yes = chances[:, 0], numbers == 1
    yes, no = np.sort(chance[is_yes]), np.sort(chance[~is_yes])
    against = np.searchsorted(yes, chance) + len(no) - np.searchsorted(no, chance, "right")
    threshold = chance[np.lexsort((chance, against))[0]]
    return np.where(is_yes, chance < threshold, chance > threshold)
