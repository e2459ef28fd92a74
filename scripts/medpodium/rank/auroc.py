"""The area under the ROC curve, for many draws at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medpodium.rank.draws import Patients, in_slices
from medpodium.rank.sums import quotient


@dataclass(frozen=True, eq=False)
class Probabilities:
    """What methods say of each class against the rest."""

    values: np.ndarray  # run, class, case; infinite for a failure; NaN for labels only
    positive: np.ndarray  # class, case

    def prepare(self, patients: Patients) -> Callable[[np.ndarray], list[np.ndarray]]:
        """A function from draws to the areas by run, class and draw."""
        values, positive = patients.select(self.values), patients.select(self.positive)
        curves = {
            (method, label): _Curve(values[method, label], positive[label], patients.of_case)
            for method, label in np.ndindex(values.shape[:2])
            if not np.isnan(values[method, label]).any()
        }

        def areas(weights: np.ndarray) -> list[np.ndarray]:
            result = np.full((*values.shape[:2], len(weights)), np.nan)
            for draws, counts in in_slices(weights):
                for place, curve in curves.items():
                    result[*place, draws] = curve.area(counts)
            return [result]

        return areas


class _Curve:
    """One method's cases, sorted once, so that a draw needs only a running sum."""

    def __init__(self, values: np.ndarray, positive: np.ndarray, patient: np.ndarray) -> None:
        order = np.argsort(values)
        positives, negatives = order[positive[order]], order[~positive[order]]
        self._positives, self._negatives = patient[positives], patient[negatives]
        self._below = np.searchsorted(values[negatives], values[positives], "left")
        self._not_above = np.searchsorted(values[negatives], values[positives], "right")

    def area(self, counts: np.ndarray) -> np.ndarray:
        running = np.zeros((len(counts), len(self._negatives) + 1), np.int32)
        counts.take(self._negatives, axis=1).cumsum(axis=1, dtype=np.int32, out=running[:, 1:])
        twice_beaten = running.take(self._below, axis=1) + running.take(self._not_above, axis=1)
        positives = counts.take(self._positives, axis=1).astype(np.int64)
        pairs = positives.sum(axis=1) * running[:, -1]
        return quotient((positives * twice_beaten).sum(axis=1), 2 * pairs)
