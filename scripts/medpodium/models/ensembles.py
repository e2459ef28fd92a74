"""Several methods taken together. A case fails if any of them fails on it.

Otherwise a member could improve the ensemble by withholding its answers.
"""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.config.tasks import AnyTask, Classification, Segmentation
from medpodium.io.grids import Grid, Volume, WrongGrid, align
from medpodium.io.masks import read_known
from medpodium.io.submitted import save_failures
from medpodium.models.answers import class_row, save_files, save_table, segmentation_files
from medpodium.models.members import Member
from medpodium.preprocess.window import Window, resize

# So much of the mean probability breaks a tie of votes, and can overturn no majority.
_TIE_BREAK = 1e-6


def combine(members: Sequence[Member], vote: bool, task: AnyTask, folder: Path) -> None:
    cases, weights = list(members[0].cases["case"]), _weights(members)
    failures = {}
    if isinstance(task, Segmentation):
        answered = [set(member.masks) for member in members]
        for case in sorted(set.intersection(*answered)):
            try:
                _combine_masks(members, weights, vote, case, task, folder)
            except WrongGrid:  # each may be a little off the reference, in opposite ways
                failures[case] = "wrong_grid", "the members' masks lie on different grids"
    else:
        if isinstance(task, Classification):
            tables = [member.classes() for member in members]
            save_table(folder, _combine_classes(tables, weights, vote, task))
        else:
            tables = [member.quantities() for member in members]
            save_table(folder, _mean(tables, weights).reindex(columns=task.truth))
        answered = [set(table.index) for table in tables]
    failures |= {
        case: member.no_answer
        for member, own in zip(members, answered, strict=True)
        for case in cases
        if case not in own
    }
    save_failures(folder, failures)


def _weights(members: Sequence[Member]) -> list[int]:
    """Each method counts once, and its runs share that. Whole numbers keep a tie exact."""
    runs = Counter(member.name for member in members)
    return [math.lcm(*runs.values()) // runs[member.name] for member in members]


def _mean(tables: Sequence[pd.DataFrame], weights: Sequence[int]) -> pd.DataFrame:
    total = sum(table * weight for table, weight in zip(tables, weights, strict=True))
    return (total / sum(weights)).dropna(how="all")


def _combine_classes(
    tables: Sequence[pd.DataFrame], weights: Sequence[int], vote: bool, task: Classification
) -> pd.DataFrame:
    numbers = range(len(task.classes))
    votes, chances = [], []
    for table in tables:
        columns = ["predicted", "probability", *(f"probability_{n}" for n in numbers)]
        table = table.reindex(columns=columns)
        votes.append(pd.DataFrame({n: table["predicted"] == n for n in numbers}, dtype=float))
        given = {n: table[f"probability_{n}"] for n in numbers}
        if len(numbers) == 2:
            given = {0: 1 - table["probability"], 1: table["probability"]}
        chances.append(pd.DataFrame(given).fillna(votes[-1]))  # a bare label counts as certain
    shares = _mean(chances, weights)
    if vote:
        counted = _mean(votes, weights)
        shares = counted + _TIE_BREAK * (shares - counted)
    return pd.DataFrame(class_row(task, [shares[number] for number in numbers]))


def _combine_masks(
    members: Sequence[Member],
    weights: Sequence[int],
    vote: bool,
    case: str,
    task: Segmentation,
    folder: Path,
) -> None:
    labels = sorted(task.labels)
    masks = [read_known(member.masks[case], labels, task.ignore_label)[0] for member in members]
    grid = masks[0].grid
    totals = np.zeros((len(labels) + 1, *grid.shape), np.float32)
    for member, mask, weight in zip(members, masks, weights, strict=True):
        chances = None if vote else member.chances(case)
        for number, label in enumerate([0, *labels]):
            values = chances.on_source(number) if chances else mask.voxels == label
            shares = Volume(np.asarray(values, np.float32), mask.grid)
            totals[number] += weight * _onto(grid, shares)
    totals /= sum(weights)
    like = members[0].masks[case]
    save_files(folder, case, segmentation_files(like, totals, Window.whole(grid.shape), labels))


def _onto(grid: Grid, values: Volume) -> np.ndarray:
    """Usable masks differ only in the order of their axes or, for a control, in size."""
    return align(values, grid) if grid.spacing_mm else resize(values.voxels, grid.shape)
