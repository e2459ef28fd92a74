"""What every stage needs to know about a metric, short of how to compute it."""

import re
from enum import Enum
from typing import NamedTuple


class Scale(Enum):
    """A metric's range, which settles its direction and what a failure costs."""

    SHARE = "share"  # from 0 to 1, higher is better
    AGREEMENT = "agreement"  # at most 1 and may be negative, higher is better
    DISTANCE = "distance"  # from 0, in mm or pixels, lower is better
    ERROR = "error"  # from 0, lower is better
    COUNT = "count"  # neither direction is better


class Metric(NamedTuple):
    title: str
    scale: Scale

    @property
    def lower_is_better(self) -> bool:
        return self.scale in (Scale.DISTANCE, Scale.ERROR)


# Worked out from confusion counts pooled over all cases, or over all their pixels.
POOLED = {
    "accuracy": Metric("Accuracy", Scale.SHARE),
    "precision": Metric("Precision", Scale.SHARE),
    "sensitivity": Metric("Sensitivity", Scale.SHARE),
    "specificity": Metric("Specificity", Scale.SHARE),
    "f1": Metric("F1", Scale.SHARE),
    "f2": Metric("F2", Scale.SHARE),
}
CLASSIFICATION = POOLED | {
    "balanced_accuracy": Metric("Balanced accuracy", Scale.SHARE),
    "macro_f1": Metric("Macro F1", Scale.SHARE),
    "kappa": Metric("Kappa", Scale.AGREEMENT),
    "weighted_kappa": Metric("Quadratic kappa", Scale.AGREEMENT),
    "linear_kappa": Metric("Linear kappa", Scale.AGREEMENT),
    "auroc": Metric("AUROC", Scale.SHARE),
    "score": Metric("Score", Scale.AGREEMENT),  # HRDC's mean of kappa, F1 and specificity
}
# One value for each case and label of a pair of masks.
MASK = {
    "dice": Metric("Dice", Scale.SHARE),
    "iou": Metric("IoU", Scale.SHARE),
    "volume_similarity": Metric("Volume similarity", Scale.SHARE),
    "hd95": Metric("HD95", Scale.DISTANCE),
    "hd": Metric("Hausdorff distance", Scale.DISTANCE),
    "assd": Metric("ASSD", Scale.DISTANCE),
    "surface_dice": Metric("Surface Dice", Scale.SHARE),
    "betti0": Metric("Betti 0", Scale.COUNT),
    "betti1": Metric("Betti 1", Scale.COUNT),
    "betti2": Metric("Betti 2", Scale.COUNT),
    "euler_difference": Metric("Euler difference", Scale.ERROR),
}
MEASUREMENT = {
    "error_percent": Metric("Error (%)", Scale.ERROR),
    "r2": Metric("R²", Scale.AGREEMENT),
}
METRICS = CLASSIFICATION | MASK | MEASUREMENT

PIXEL_COUNTS = ("tp", "fp", "fn", "tn")
DEFAULT_MASK_METRICS = (
    *("dice", "iou", "volume_similarity", "hd95"),
    *("betti0", "betti1", "betti2", "euler_difference"),
)
FAILURES = ("missing", "unreadable", "wrong_grid")
LONGEST_CAUSE = 400  # of a failure, in letters
PROBABILITY_ROUNDING = 1e-6  # by which one may lie outside 0 to 1


def without_unit(name: str) -> str:
    """`hd95` for `hd95_mm` and `hd95_px`. Tables give a distance its unit, settings need not."""
    base, _, unit = name.rpartition("_")
    is_distance = base in METRICS and METRICS[base].scale is Scale.DISTANCE
    return base if is_distance and unit in ("mm", "px") else name


_OTHER_NAMES = {"dsc": "dice", "jaccard": "iou", "hausdorff": "hd", "hausdorff_distance": "hd"}
_OTHER_NAMES |= {"hd_95": "hd95", "hausdorff95": "hd95", "hausdorff_95": "hd95"}
_OTHER_NAMES |= {"nsd": "surface_dice"}


def known_metric(name: str) -> Metric | None:
    """The metric that a user's table means by a name such as `HD95 (mm)` or `DSC`."""
    plain = re.sub(r"_(mm|px)$", "", re.sub(r"[\s()\[\]-]+", "_", name.casefold()).strip("_"))
    return METRICS.get(_OTHER_NAMES.get(plain, plain))
