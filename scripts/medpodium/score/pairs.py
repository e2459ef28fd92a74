"""Scoring one pair of masks, from arrays or from files."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from medpodium.config.metrics import DEFAULT_MASK_METRICS
from medpodium.io.errors import FileError, InputError
from medpodium.io.grids import Grid, Volume, WrongGrid, align
from medpodium.io.labels import NotLabels, array_to_labels, labels_in
from medpodium.io.masks import read_mask
from medpodium.io.volumes import MOST_VOXELS
from medpodium.score.comparison import MaskScoring, compare
from medpodium.score.folders import find_labels


def score_arrays(
    reference: ArrayLike,
    prediction: ArrayLike,
    spacing_mm: float | Sequence[float] | None = None,
    *,
    labels: Sequence[int] | None = None,
    metrics: Sequence[str] = DEFAULT_MASK_METRICS,
    regions: Mapping[str, Sequence[int]] | None = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """Score two label maps of one shape, in 2-D or 3-D.

    Args:
        reference: The true labels, with 0 for the background.
        prediction: The predicted labels.
        spacing_mm: The voxel size: one number, or one for each axis in the arrays' own order.
            Without it, distances are in pixels.
        labels: The labels to score. With no `regions` either, every label that either map has.
        metrics: The metrics, by name.
        regions: Named unions of labels to score, such as `{"whole": [1, 2, 3]}`.
        tolerance: The tolerance of `surface_dice`, in the unit of the distances.

    Returns:
        A row for each label or region, with a column for each metric and one for the `status`.

    Raises:
        InputError: The arrays are not label maps of one shape, or an argument is wrong.
    """
    true, predicted = _labels(reference, "reference"), _labels(prediction, "prediction")
    if true.shape != predicted.shape:
        raise WrongGrid(f"The prediction has shape {predicted.shape}, the reference {true.shape}.")
    grid = Grid(true.shape, _spacing(spacing_mm, true.ndim))
    found = [*labels_in(true), *labels_in(predicted)]
    scoring = MaskScoring.choose(found, labels, metrics, regions, tolerance)
    return _table(Volume(true, grid), predicted, scoring)


def score_files(
    reference: str | os.PathLike[str],
    prediction: str | os.PathLike[str],
    *,
    labels: Sequence[int] | None = None,
    metrics: Sequence[str] = DEFAULT_MASK_METRICS,
    regions: Mapping[str, Sequence[int]] | None = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """`score_arrays` for two files, with the spacing and orientation that their headers give.

    Raises:
        FileError: A file cannot be read as a mask, or the prediction is on another grid.
    """
    paths = [Path(reference), Path(prediction)]
    named = MaskScoring.choose([], labels, metrics, regions, tolerance).labels
    found = find_labels(paths, named)
    scoring = MaskScoring.choose(found, labels, metrics, regions, tolerance)
    truth, predicted = (read_mask(path, scoring.labels) for path in paths)
    try:
        return _table(truth, align(predicted, truth.grid), scoring)
    except WrongGrid as error:
        raise FileError(paths[1], str(error)) from error


def _labels(given: ArrayLike, role: str) -> np.ndarray:
    array = np.asarray(given)
    while array.ndim > 3 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or not 0 < array.size <= MOST_VOXELS:
        raise InputError(
            f"The {role} has shape {array.shape}, but a mask has two or three axes, "
            f"and from 1 to {MOST_VOXELS:,} voxels."
        )
    try:
        return array_to_labels(array)
    except NotLabels as error:
        raise InputError(f"The {role} {error}") from error


def _spacing(given: float | Sequence[float] | None, axes: int) -> tuple[float, ...] | None:
    if given is None:
        return None
    spacing = np.full(axes, given, float) if np.ndim(given) == 0 else np.array(given, float)
    if spacing.shape != (axes,) or not all(0 < step < math.inf for step in spacing):
        raise InputError(f"spacing_mm must be one positive number or {axes}, not {given}.")
    return tuple(spacing.tolist())


def _table(reference: Volume, prediction: np.ndarray, scoring: MaskScoring) -> pd.DataFrame:
    statuses, values = compare(reference, prediction, scoring)
    names = scoring.names_in(reference.grid.unit)
    columns = {name: values[i :: len(names)] for i, name in enumerate(names)}
    return pd.DataFrame(columns | {"status": statuses}, pd.Index(scoring.scored, name="label"))
