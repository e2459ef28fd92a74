"""Scoring mask files, case by case. A broken prediction is recorded; a broken reference raises."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from medpodium.io.errors import FileError
from medpodium.io.grids import Grid, Volume, WrongGrid, align
from medpodium.io.images import picture_shape
from medpodium.io.labels import resize_labels, strangers_in
from medpodium.io.masks import read_known, read_mask
from medpodium.io.volumes import is_volume, read_grid
from medpodium.score.comparison import MaskScoring, compare
from medpodium.score.overlap import count_overlap
from medpodium.score.predictions import NO_PREDICTION
from medpodium.score.workers import map_cases

__all__ = ["BlankReference", "MaskScoring", "describe_references", "score_cases", "score_methods"]


@dataclass(frozen=True)
class BlankReference:
    """A control, whose true mask is empty and has no file.

    It is scored on `shape`. A prediction of the size of `image` is first resized to that.
    """

    shape: tuple[int, int]
    image: Path


Reference = Path | BlankReference
Truth = tuple[Volume, np.ndarray | None]  # a reference, and where it is not ignored


class Outcome(NamedTuple):
    """One method's result on one case."""

    unit: str
    statuses: list[str]  # one for each region
    values: list[float]  # region by region, metric by metric
    detail: str = ""


def score_cases(
    references: Mapping[str, Reference],
    predictions: Mapping[str, Path],
    scoring: MaskScoring,
    cores: int = 1,
) -> pd.DataFrame:
    """One method's `case, label, metric, value, status, detail`, in the order of `references`.

    A failed case keeps its rows, with NaN for values and the cause in `detail`.
    """
    return score_methods(references, {"": predictions}, scoring, cores).drop(columns="method")


def score_methods(
    references: Mapping[str, Reference],
    methods: Mapping[str, Mapping[str, Path]],
    scoring: MaskScoring,
    cores: int = 1,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> pd.DataFrame:
    """`score_cases` for several methods, with a `method` column. Each reference is read once.

    After each case, `progress` is told the number done and the total.
    """
    by_case = []
    for outcomes in each_case(references, list(methods.values()), scoring, cores):
        by_case.append(outcomes)
        progress(len(by_case), len(references))
    by_method = [outcomes[i] for i in range(len(methods)) for outcomes in by_case]
    return tabulate(list(methods), list(references), by_method, scoring)


def each_case(
    references: Mapping[str, Reference],
    methods: Sequence[Mapping[str, Path]],
    scoring: MaskScoring,
    cores: int,
) -> Iterator[list[Outcome]]:
    """Case by case, the outcome of each method's mask."""
    jobs = [
        (reference, [predictions.get(case) for predictions in methods])
        for case, reference in references.items()
    ]
    return map_cases(partial(_score_case, scoring), jobs, cores)


def describe_references(
    references: Mapping[str, Reference], scoring: MaskScoring, cores: int = 1
) -> pd.DataFrame:
    """Read and check every reference, and give its `case, label, size, total, diagonal`.

    `size` counts the label's pixels and `total` all that are not ignored. `diagonal` is the
    distance that an empty mask gets.
    """
    described = map_cases(partial(_describe, scoring), list(references.values()), cores)
    rows = [(case, *row) for case, own in zip(references, described, strict=True) for row in own]
    return pd.DataFrame(rows, columns=["case", "label", "size", "total", "diagonal"])


def _describe(scoring: MaskScoring, reference: Reference) -> list[tuple[str, int, int, float]]:
    truth, known = _read_reference(reference, scoring)
    total = truth.voxels.size if known is None else int(np.count_nonzero(known))
    counts = count_overlap(truth.voxels, truth.voxels, list(scoring.scored.values()))
    return [
        (name, size, total, truth.grid.diagonal)
        for name, (size, _, _) in zip(scoring.scored, counts, strict=True)
    ]


def _read_reference(reference: Reference, scoring: MaskScoring) -> Truth:
    if isinstance(reference, BlankReference):
        return Volume(np.zeros(reference.shape, np.uint8), Grid(tuple(reference.shape))), None
    if scoring.fit_only and is_volume(reference):
        return Volume(np.empty(0), read_grid(reference)), None
    if not scoring.guessed or 255 in scoring.labels:
        return read_known(reference, scoring.labels, scoring.ignore_label)
    truth = read_mask(reference, None)
    if strangers_in(truth.voxels, scoring.labels):
        raise FileError(reference, "has labels beyond those guessed")
    return truth, None


def _score_case(scoring: MaskScoring, job: tuple[Reference, list[Path | None]]) -> list[Outcome]:
    reference, paths = job
    truth, known = _read_reference(reference, scoring)
    return [_score_prediction(reference, truth, known, path, scoring) for path in paths]


def _score_prediction(
    reference: Reference,
    truth: Volume,
    known: np.ndarray | None,
    path: Path | None,
    scoring: MaskScoring,
) -> Outcome:
    def valueless(status: str, detail: str = "") -> Outcome:
        regions = len(scoring.scored)
        values = [math.nan] * (regions * len(scoring.names))
        return Outcome(truth.grid.unit, [status] * regions, values, detail)

    if path is None:
        return valueless("missing", NO_PREDICTION)
    try:
        prediction, _ = read_known(path, scoring.labels, scoring.ignore_label)
    except FileError as error:
        return valueless("unreadable", f"{path.name} {error.cause}")
    if isinstance(reference, BlankReference):
        prediction = _fit_to_control(prediction, reference)
    try:
        voxels = align(prediction, truth.grid)
    except WrongGrid as error:
        return valueless("wrong_grid", f"{path.name} {error}")
    if scoring.fit_only:
        return valueless("ok")
    return Outcome(truth.grid.unit, *compare(truth, voxels, scoring, known))


def _fit_to_control(prediction: Volume, control: BlankReference) -> Volume:
    """Resize a prediction made at the size of the control's own image, by the nearest pixel."""
    own, wanted = prediction.grid.shape, tuple(control.shape)
    if own == wanted or own != picture_shape(control.image):
        return prediction
    return Volume(resize_labels(prediction.voxels, wanted), Grid(wanted))


def tabulate(
    methods: Sequence[str], cases: Sequence[str], outcomes: Sequence[Outcome], scoring: MaskScoring
) -> pd.DataFrame:
    """The long table of outcomes that come method by method, then case by case."""
    regions, metrics = len(scoring.scored), len(scoring.names)
    sizes = (len(methods), len(cases), regions, metrics)
    method, case, region, metric = np.indices(sizes).reshape(4, -1)
    outcome = method * len(cases) + case
    in_pixels = np.array([each.unit == "px" for each in outcomes], bool)[outcome]
    names = [*scoring.names_in("mm"), *scoring.names_in("px")]
    statuses = (status for each in outcomes for status in each.statuses)
    return pd.DataFrame(
        {
            "method": _text(methods, method),
            "case": _text(cases, case),
            "label": _text(scoring.scored, region),
            "metric": _text(names, metric + metrics * in_pixels),
            "value": np.array([each.values for each in outcomes], float).reshape(-1),
            "status": _text(statuses, outcome * regions + region),
            "detail": _text((each.detail for each in outcomes), outcome),
        }
    )


def _text(words: Iterable[str], chosen: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(list(words), dtype="str").take(chosen)
