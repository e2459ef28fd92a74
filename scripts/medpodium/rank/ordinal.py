"""Cohen's weighted kappa, for classes that have an order."""

from functools import partial

import numpy as np

from medpodium.rank.field import Answers
from medpodium.rank.measures import Measure, Totals
from medpodium.rank.sums import quotient

POWERS = {"weighted_kappa": 2, "linear_kappa": 1}  # of the distance between two classes' numbers


def weighted_kappa(answers: Answers, power: int) -> Measure:
    classes = np.arange(len(answers.classes))
    costs = np.abs(classes[:, None] - classes).astype(float) ** power
    predicted, positive = answers.predicted[:, None], (answers.truth == classes[:, None])[None]
    failed = predicted < 0
    cost = np.where(failed, 0, costs[answers.truth, predicted])
    parts = (cost, predicted == classes[:, None], failed & positive, positive)
    return Measure(Totals(parts), partial(_kappa, costs))


def _kappa(
    costs: np.ndarray, cost: np.ndarray, called: np.ndarray, failed: np.ndarray, true: np.ndarray
) -> np.ndarray:
    """1 less the ratio of the cost of the answers to that of chance, with the worst for failures.

    That is the farthest class as a rule. But a far class also raises the cost of chance, and can
    thereby lift a low kappa. So the worst classes are found by Dinkelbach's iteration.
    """
    by_chance = costs @ true  # of answering each class for all cases
    cases = true.sum(axis=1, keepdims=True)
    answered = cases * cost, (called * by_chance).sum(axis=1, keepdims=True)
    ratio = np.zeros(cost.shape)
    while True:
        observed, expected = answered
        for truth in np.flatnonzero(failed.any(axis=(0, 2))):
            harm = cases * costs[truth][:, None] - ratio * by_chance
            worst, count = harm.argmax(axis=1, keepdims=True), failed[:, [truth]]
            observed = observed + count * cases * costs[truth][worst]
            expected = expected + count * np.take_along_axis(by_chance, worst, axis=1)
        higher = np.maximum(quotient(observed, expected, 1.0), ratio)
        if (higher == ratio).all():
            return 1 - ratio
        ratio = higher
