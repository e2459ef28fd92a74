"""The learning rate at each step, as a share of the recipe's."""

import math
from collections.abc import Sequence

from medpodium.config.recipes import Schedule

_PATIENCE, _CUT, _LEAST_GAIN = 10, 0.1, 1e-4


def rate_share(schedule: Schedule, progress: float, validation_losses: Sequence[float]) -> float:
    """It follows from the history alone, so a resumed job has no scheduler to restore."""
    if schedule == "one_cycle":  # up in a line over the first tenth, then down along a cosine
        return min(progress / 0.1, (1 + math.cos(math.pi * progress)) / 2)
    return _after_plateaus(validation_losses) if schedule == "plateau" else 1


def _after_plateaus(losses: Sequence[float]) -> float:
    """As PyTorch's ReduceLROnPlateau with its defaults."""
    share, best, waited = 1.0, math.inf, 0
    for loss in losses:
        best, waited = (loss, 0) if loss < best * (1 - _LEAST_GAIN) else (best, waited + 1)
        if waited > _PATIENCE:
            share, waited = share * _CUT, 0
    return share
