"""Baselines that never look at an image. They show what a score is worth."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.config.methods import Trivial
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import blank_shape, measurements, scored_cases, training_cases
from medpodium.io.errors import FileError, InputError
from medpodium.io.grids import Grid
from medpodium.io.images import picture_shape
from medpodium.io.masks import read_mask
from medpodium.io.tables import is_blank, parse_numbers
from medpodium.io.volumes import is_volume, read_grid
from medpodium.models.answers import Files, mask_files, save_files, save_table


def predict_trivially(
    method: Trivial, task: AnyTask, cases: pd.DataFrame, folds: int, data: Path, folder: Path
) -> None:
    """Answer each fold's cases from the others, into `folder`."""
    sides = [(training_cases(cases, fold), scored_cases(cases, fold)) for fold in range(folds)]
    sides = [(known, asked) for known, asked in sides if len(asked)]
    if method.baseline != "constant" and any(known.empty for known, _ in sides):
        raise InputError(f"The baseline '{method.baseline}' has no training case to learn from.")
    if isinstance(task, Measurement):
        save_table(folder, pd.concat(_measure(method, task, *side, data) for side in sides))
        return
    if method.baseline == "constant":
        labels = [method.label] * len(sides)
    else:
        counts = _label_counts(task, cases, data)
        labels = [int(counts.loc[known.index].sum().idxmax()) for known, _ in sides]
    answers = pd.concat(
        asked.assign(label=label) for (_, asked), label in zip(sides, labels, strict=True)
    )
    if isinstance(task, Classification):
        names = [task.classes[label] for label in answers["label"]]
        save_table(folder, pd.DataFrame({"label": names}, answers["case"]))
        return
    for case, truth, label in answers[["case", "truth", "label"]].to_numpy():
        save_files(folder, case, _filled(_reference_grid(truth, data), label))


@lru_cache
def _filled(grid: Grid, label: int) -> Files:
    return mask_files(np.full(grid.shape, label, np.min_scalar_type(label)), grid)


def _label_counts(
    task: Classification | Segmentation, cases: pd.DataFrame, data: Path
) -> pd.DataFrame:
    """For each case, how often each label occurs: once for a class, or in pixels."""
    if isinstance(task, Classification):
        return pd.get_dummies(cases["truth"].astype(int))
    labels = [0, *sorted(task.labels)]
    allowed = [*labels[1:], *filter(None, [task.ignore_label])]

    def count(truth: str) -> np.ndarray:
        shape = blank_shape(truth)
        mask = np.zeros(shape, np.uint8) if shape else read_mask(data / truth, allowed).voxels
        return np.bincount(mask.ravel(), minlength=labels[-1] + 1)[labels]

    counts = {truth: count(truth) for truth in cases["truth"].unique()}
    return pd.DataFrame([counts[truth] for truth in cases["truth"]], cases.index, labels)


def _reference_grid(truth: str, data: Path) -> Grid:
    if is_volume(data / truth):
        return read_grid(data / truth)
    return Grid(blank_shape(truth) or picture_shape(data / truth))


def _measure(
    method: Trivial, task: Measurement, known: pd.DataFrame, asked: pd.DataFrame, data: Path
) -> pd.DataFrame:
    """The training mean, or a least-squares line. A case with no covariate gets the mean."""
    values = measurements(known, task.truth)
    answers = pd.DataFrame(values.mean().to_dict(), asked["case"])
    if method.baseline == "mean":
        return answers
    x, new_x = (covariate_values(cases, str(task.covariate), data) for cases in (known, asked))
    for name in task.truth:
        both = values[name].notna().to_numpy() & ~np.isnan(x)
        if len(np.unique(x[both])) > 1:
            line = np.polynomial.Polynomial.fit(x[both], values[name][both], 1)
            answers[name] = np.where(np.isnan(new_x), answers[name], line(new_x).clip(0))
    return answers


def covariate_values(cases: pd.DataFrame, name: str, data: Path) -> np.ndarray:
    if name not in cases:
        raise InputError(f"{data} has no column '{name}', on which the baseline 'line' is fitted.")
    try:
        numbers = parse_numbers(cases[name], data)
    except FileError as error:  # whose line number is not that of the user's file
        raise InputError(f"{data}: under '{name}', {error.cause.partition(': ')[2]}") from error
    for case, word in cases.loc[numbers.isna() & ~is_blank(cases[name]), ["case", name]].to_numpy():
        raise InputError(f"{data}: '{name}' of case '{case}' is '{word}', which is not a number.")
    return numbers.to_numpy()
