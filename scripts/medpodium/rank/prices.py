"""What a failure costs on a metric that has a value for each case."""

import numpy as np

from medpodium.config.metrics import METRICS, Scale, without_unit
from medpodium.rank.sheet import Sheet


def sign_of(name: str) -> int:
    """1 where more of a metric is better, -1 where less is, and 0 where neither."""
    metric = METRICS[without_unit(name)]
    return 0 if metric.scale is Scale.COUNT else -1 if metric.lower_is_better else 1


def twice_the_worst(
    values: np.ndarray, failed: np.ndarray, sheet: Sheet, otherwise: np.ndarray | float
) -> np.ndarray:
    """Each label's price on a distance or an error; `otherwise` where no real value is above zero.

    The worst real value is that of any ranked run. An unranked method's own count for it alone.
    """
    own = np.fmax.reduce(values, axis=2, keepdims=True, where=~failed, initial=0)
    worst = np.maximum(
        sheet.runs.largest(own)[sheet.runs.owners], own[: sheet.rivals.total].max(axis=0, initial=0)
    )
    return np.where(worst > 0, 2 * worst, otherwise)
