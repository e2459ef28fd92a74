"""What to score, and the scores of one pair of label maps on one grid."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from medpodium.config.metrics import MASK, PIXEL_COUNTS, Scale, without_unit
from medpodium.io.errors import InputError, suggestion
from medpodium.io.grids import Volume
from medpodium.io.labels import LARGEST_LABEL
from medpodium.score.overlap import count_overlap, overlap_metrics
from medpodium.score.runs import LabelRuns

_FROM_COUNTS = {*PIXEL_COUNTS, "dice", "iou", "volume_similarity"}
_STATUS = {  # by whether the reference and the prediction have the region
    (True, True): "ok",
    (True, False): "empty_prediction",
    (False, True): "empty_reference",
    (False, False): "both_empty",
}


@dataclass(frozen=True)
class MaskScoring:
    """What is scored.

    `labels` are all that a mask may hold. Where `regions` (named unions of labels) are given, they
    are scored in place of the labels. `tolerance` is that of surface Dice, in the grid's unit.
    """

    labels: Sequence[int]
    metrics: Sequence[str]
    regions: Mapping[str, Sequence[int]] = field(default_factory=dict)
    tolerance: float | None = None
    guessed: bool = False  # `labels` are a guess, so must not sway how a reference is read
    ignore_label: int | None = None
    fit_only: bool = False  # no values are wanted, only whether each prediction could be scored

    def __post_init__(self) -> None:
        if not self.labels or not self.metrics:
            raise InputError("There must be at least one label and one metric to score.")
        for label in self.labels:
            if not (isinstance(label, int | np.integer) and 1 <= label <= LARGEST_LABEL):
                raise InputError(f"Labels run from 1 to {LARGEST_LABEL:,}, so {label!r} is none.")
        for name, members in self.regions.items():
            if not members or not set(members) <= set(self.labels):
                raise InputError(f"Region '{name}' must join some of {list(self.labels)}.")
        if self.ignore_label in self.labels:
            raise InputError(f"{self.ignore_label} is the ignore label, so it cannot be scored.")
        _require_metrics(self.metrics, self.tolerance)

    @classmethod
    def choose(
        cls,
        found: Iterable[int],
        labels: Sequence[int] | None,
        metrics: Sequence[str],
        regions: Mapping[str, Sequence[int]] | None,
        tolerance: float | None,
        ignore_label: int | None = None,
    ) -> Self:
        """Score the `labels` and `regions` that a user names, or else every label `found`.

        Labels that are found and not named are allowed in a mask, and not scored.
        """
        named = {str(label): [label] for label in (() if labels is None else labels)}
        for name, members in (regions or {}).items():
            if name in named:
                raise InputError(f"'{name}' is the name of both a label and a region.")
            named[name] = list(members)
        known = dict.fromkeys(chain(sorted(found), *named.values()))
        return cls(list(known) or [1], metrics, named, tolerance, ignore_label=ignore_label)

    @cached_property
    def scored(self) -> dict[str, list[int]]:
        """Each name in the `label` column, with the labels that it joins."""
        regions = self.regions or {str(label): [label] for label in self.labels}
        return {name: sorted(set(map(int, members))) for name, members in regions.items()}

    @cached_property
    def names(self) -> list[str]:
        """The metrics without units, each once."""
        return list(dict.fromkeys(map(without_unit, self.metrics)))

    def names_in(self, unit: str) -> list[str]:
        """The metrics as tables name them, where distances are in `unit`."""
        distances = {name for name, metric in MASK.items() if metric.scale is Scale.DISTANCE}
        return [f"{name}_{unit}" if name in distances else name for name in self.names]


def _require_metrics(metrics: Sequence[str], tolerance: float | None) -> None:
    """Refuse metrics that masks do not have, and surface Dice without a tolerance."""
    known = [*MASK, *PIXEL_COUNTS]
    if isinstance(metrics, str):
        raise InputError(f"Give the metrics as a list, such as ['{metrics}'].")
    for name in metrics:
        if without_unit(name) not in known:
            raise InputError(f"Masks have no metric '{name}'. {suggestion(name, known)}")
    if tolerance is None and "surface_dice" in metrics:
        raise InputError("surface_dice needs a tolerance, in mm or else in pixels.")
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InputError(f"The tolerance must be a distance of 0 or more, not {tolerance}.")


def compare(
    reference: Volume, prediction: np.ndarray, scoring: MaskScoring, known: np.ndarray | None = None
) -> tuple[list[str], list[float]]:
    """Each region's status, and the values region by region and metric by metric.

    Voxels that are not `known` are background in the reference. They become so in the prediction,
    and are left out of the counts.
    """
    regions = list(scoring.scored.values())
    total = prediction.size if known is None else int(np.count_nonzero(known))
    prediction = np.ascontiguousarray(prediction if known is None else prediction * known)
    counts = count_overlap(reference.voxels, prediction, regions)
    values = [overlap_metrics(*sizes, total) for sizes in counts]
    if not _FROM_COUNTS.issuperset(scoring.names):
        from medpodium.score.shapes import ShapeScorer  # only these metrics need the compiler

        scorer = ShapeScorer(reference.grid, scoring.names, scoring.tolerance)
        true, predicted = LabelRuns(reference.voxels), LabelRuns(prediction)
        for region, labels in zip(values, regions, strict=True):
            region.update(scorer.compare(true.of(labels), predicted.of(labels)))
    statuses = [_STATUS[sizes[0] > 0, sizes[1] > 0] for sizes in counts]
    return statuses, [region[name] for region in values for name in scoring.names]
