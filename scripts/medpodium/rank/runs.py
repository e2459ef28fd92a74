"""Methods of several runs. Each run is scored alone, and a method gets the mean of its runs.

Averaging predictions first would score an ensemble. Averaging each case's values first would
smooth them, which moves medians, ranks and signed-rank tests for or against more runs.
"""

from collections.abc import Sequence

import numpy as np

from medpodium.rank.order import ahead_of, rank
from medpodium.rank.sums import quotient


class Runs:
    """Which rows of an array are each method's runs. Where all have one, arrays pass unchanged."""

    def __init__(self, counts: Sequence[int] | np.ndarray) -> None:
        self.counts = np.array(counts, int)
        self.starts = np.cumsum(self.counts) - self.counts
        self.owners = np.repeat(np.arange(len(counts)), self.counts)
        self.methods, self.total = len(counts), len(self.owners)
        self.several = self.total > self.methods

    def of(self, method: int) -> slice:
        return slice(self.starts[method], self.starts[method] + self.counts[method])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each method's mean, which is NaN if any of its runs' values is."""
        if not self.several:
            return values
        return np.array([values[self.of(method)].mean(axis=0) for method in range(self.methods)])

    def mean_of_pairs(self, values: np.ndarray) -> np.ndarray:
        """The same for both of the first two axes."""
        return self.mean(self.mean(values).swapaxes(0, 1)).swapaxes(0, 1)

    def deviation(self, values: np.ndarray) -> np.ndarray:
        """The sample standard deviation of one value for each run; NaN for a single run."""
        centred = values - values[self.starts][self.owners]  # so that equal runs give exactly 0
        squares = (centred - self.mean(centred)[self.owners]) ** 2
        return np.sqrt(quotient(self.mean(squares) * self.counts, self.counts - 1))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """Each method's maximum. Of flags, whether any run has it."""
        return np.maximum.reduceat(values, self.starts) if self.several else values

    def pairs(self) -> np.ndarray:
        """Every two runs of different methods, as two rows."""
        return np.array(np.nonzero(self.owners[:, None] < self.owners))

    def rank(self, merit: np.ndarray) -> np.ndarray:
        """Each run's mean rank over all ways to choose one run of each other method."""
        if not self.several:
            return rank(merit)
        ranks = np.ones(merit.shape)
        for owner, beaten in zip(self.owners.tolist(), ahead_of(merit), strict=True):
            beaten[self.of(owner)] = False
            ranks += beaten / self.counts[owner]
        return ranks
