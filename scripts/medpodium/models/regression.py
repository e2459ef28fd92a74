"""Quantities from a segmentation: a ridge regression on the tissues' volumes and extents.

It is fitted on the training cases' reference masks. Their predicted masks would come from networks
that learnt from the scored cases, and an outside method has none for them.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.config.tasks import Measurement, Segmentation
from medpodium.data.table import blank_shape, measurements, scored_cases, training_cases
from medpodium.io.errors import InputError
from medpodium.io.masks import read_known
from medpodium.io.submitted import save_failures
from medpodium.models.answers import save_table
from medpodium.models.members import Member
from medpodium.models.trivial import covariate_values

_PENALTIES = np.logspace(-3, 3, 25)
_MOST_POINTS = 200_000
_FARTHEST = 4  # standard deviations, so that one wild mask gives no wild length


def regress(
    source: Member,
    references: pd.DataFrame,
    tissues: Segmentation,
    task: Measurement,
    cases: pd.DataFrame,
    folds: int,
    data: Path,
    folder: Path,
) -> None:
    """`references` are the cases of the source's task, and `cases` those of this one."""
    wanted = set(cases["case"])
    truths = references.set_index("case")["truth"]
    files = {case: data / name for case, name in truths.items() if not blank_shape(name)}
    true, predicted = (
        _features({case: masks[case] for case in wanted & set(masks)}, tissues, task, cases, data)
        for masks in (files, source.masks)
    )
    answers = []
    for fold in range(folds):
        allowed = training_cases(references, fold)["case"]
        known = measurements(training_cases(cases, fold), task.truth)
        known = known[known.index.isin(allowed) & known.index.isin(true.index)]
        if known.empty:
            raise InputError("The baseline 'regression' has no training case with a mask.")
        asked = predicted[predicted.index.isin(scored_cases(cases, fold)["case"])]
        answers.append(pd.DataFrame({name: _ridge(true, known[name], asked) for name in known}))
    save_table(folder, pd.concat(answers))
    unanswered = set(scored_cases(cases)["case"]) - set(predicted.index)
    save_failures(folder, dict.fromkeys(unanswered, source.no_answer))


def _features(
    masks: Mapping[str, Path],
    tissues: Segmentation,
    task: Measurement,
    cases: pd.DataFrame,
    data: Path,
) -> pd.DataFrame:
    """A row for each mask that is not empty, with the task's covariate if there is one."""
    rows = {case: sizes_of(path, tissues) for case, path in sorted(masks.items())}
    table = np.log(pd.DataFrame.from_dict(rows, orient="index", dtype=float)).dropna(how="all")
    if task.covariate in cases:
        values = covariate_values(cases, str(task.covariate), data)
        table["covariate"] = pd.Series(values, cases["case"]).reindex(table.index)
    return table


def sizes_of(path: Path, tissues: Segmentation) -> np.ndarray:
    """For all tissue and then each label, its volume and its extents. NaN where it is absent."""
    labels = sorted(tissues.labels)
    mask, _ = read_known(path, labels, tissues.ignore_label)
    marked = np.nonzero(mask.voxels)
    points, own = np.transpose(marked) * mask.grid.steps, mask.voxels[marked]
    parts = [points, *(points[own == label] for label in labels)]
    return np.concatenate([_sizes(part, np.array(mask.grid.steps)) for part in parts])


def _sizes(points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Extents run along the part's own axes, so that the head's pose does not matter."""
    if len(points) <= len(steps):
        return np.full(1 + len(steps), np.nan)
    some = points[:: len(points) // _MOST_POINTS + 1]
    along = some @ np.linalg.eigh(np.cov(some.T)).eigenvectors
    low, high = np.percentile(along, [1, 99], axis=0)  # stray specks lie beyond
    return np.array([len(points) * steps.prod(), *(high - low + steps.mean())])


def _ridge(features: pd.DataFrame, values: pd.Series, asked: pd.DataFrame) -> pd.Series:
    """Fit the logarithm, with the penalty that does best when each case is left out in turn."""
    y = np.log(values.dropna())
    known = features.loc[y.index]
    if len(y) < 3:
        return pd.Series(np.exp(y.mean()), asked.index)
    centre, spread = known.mean(), known.std().where(lambda each: each > 1e-9)
    x, new_x = (
        ((rows.reindex(columns=known.columns) - centre) / spread).fillna(0).to_numpy()
        for rows in (known, asked)
    )
    u, singular, vt = np.linalg.svd(x, full_matrices=False)
    centred = y.to_numpy() - y.mean()

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        leverage = u**2 @ kept + 1 / len(y)
        return float(np.abs((centred - u @ (kept * (u.T @ centred))) / (1 - leverage)).mean())

    penalty = min(_PENALTIES, key=left_out_error)
    slopes = vt.T @ (singular / (singular**2 + penalty) * (u.T @ centred))
    return pd.Series(np.exp(new_x.clip(-_FARTHEST, _FARTHEST) @ slopes + y.mean()), asked.index)
