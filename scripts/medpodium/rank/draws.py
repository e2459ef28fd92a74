"""Patients, and draws of them. A draw is a row of whole weights, one for each patient."""

from collections.abc import Iterator

import numpy as np

# Draws come in blocks of about this many weights at most, which bounds the memory. A product
# slows down on fewer than a hundred draws, and the permutation tests are nearly all product.
_BOOTSTRAP_WEIGHTS = 2**23
_SWAP_WEIGHTS = 2**24
_CACHED_WEIGHTS = 2**17


class Patients:
    """Some of a task's cases, grouped by patient."""

    def __init__(self, group: np.ndarray, chosen: np.ndarray | None = None) -> None:
        """`group` numbers each case's patient, in rising order; `chosen` masks the cases."""
        self._cases = slice(None) if chosen is None else np.flatnonzero(chosen)
        is_first = np.diff(group[self._cases], prepend=-1) != 0
        self._starts = np.flatnonzero(is_first)
        self.of_case = np.cumsum(is_first) - 1
        self.count = len(self._starts)
        self.cases = len(self.of_case)

    def select(self, values: np.ndarray) -> np.ndarray:
        """These cases' share of an array whose last axis is the task's cases."""
        return values[..., self._cases]

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """Each patient's sum of such an array."""
        values = self.select(values).astype(float, copy=False)
        return values if self.count == self.cases else np.add.reduceat(values, self._starts, -1)

    def each_once(self) -> np.ndarray:
        """The draw that is the data as they stand."""
        return np.ones((1, self.count))


def bootstrap(patients: int, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """Blocks of draws with replacement. They depend on nothing but the arguments."""
    random = np.random.default_rng([seed, 0])
    for rows in _blocks(resamples, min(_BOOTSTRAP_WEIGHTS // patients, 256)):
        weights = np.empty((rows, patients))
        for row in weights:
            row[:] = np.bincount(random.integers(patients, size=patients), minlength=patients)
        yield weights


def swaps(patients: int, draws: int, seed: int) -> Iterator[np.ndarray]:
    """Blocks of coin tosses: 1 where two methods exchange their results for a patient."""
    random = np.random.default_rng([seed, 1])
    words = -(-patients // 64)
    for rows in _blocks(draws, min(_SWAP_WEIGHTS // patients, 1024)):
        bits = random.bit_generator.random_raw((rows, words)).astype("<u8").view(np.uint8)
        yield np.unpackbits(bits, axis=1, count=patients).astype(float)


def in_slices(weights: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """A block's draws as whole numbers, so few at a time that they stay in the CPU's cache."""
    rows = max(_CACHED_WEIGHTS // weights.shape[1], 1)
    for start in range(0, len(weights), rows):
        yield slice(start, start + rows), weights[start : start + rows].astype(np.int32)


def _blocks(draws: int, rows: int) -> Iterator[int]:
    rows = max(rows, 1)
    return (min(rows, draws - done) for done in range(0, draws, rows))
