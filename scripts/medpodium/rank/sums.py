"""Weighted sums by matrix product, with the same bits from any BLAS and any number of threads."""

import numpy as np


class WeightedSums:
    """Sums over the last axis of `values`, for whole weights that add up to its length at most.

    Each row is cut into a high and a low part, both on grids so coarse that every partial sum is a
    float exactly. No addition rounds, so their order cannot matter. Counts need only the high part.
    """

    def __init__(self, values: np.ndarray) -> None:
        *self._shape, length = values.shape
        rows = values.reshape(-1, length)
        bits = 52 - length.bit_length()
        exponent = np.frexp(np.abs(rows).max(axis=1, keepdims=True, initial=0))[1]
        self._high = _on_grid(rows, exponent - bits)
        rest = rows - self._high
        self._low = _on_grid(rest, exponent - 2 * bits) if rest.any() else None

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """The sums for each row of `weights`, along a last axis of draws."""
        sums = self._high @ weights.T
        if self._low is not None:
            sums += self._low @ weights.T
        return sums.reshape(*self._shape, len(weights))


def _on_grid(rows: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    step = np.ldexp(1.0, np.maximum(exponent, -1000))
    steps = rows / step
    np.rint(steps, out=steps)
    steps *= step
    return steps


def quotient(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """`top / bottom`, and `otherwise` where the bottom is zero."""
    if bottom.all():
        return top / bottom
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise)
    return np.divide(top, bottom, out=result, where=bottom != 0)


def mean_over_labels(values: np.ndarray) -> np.ndarray:
    """The mean over axis 1, without the labels that have no value."""
    if values.shape[1] == 1:
        return values[:, 0]
    known = ~np.isnan(values)
    if known.all():
        return values.mean(axis=1)
    return quotient(np.where(known, values, 0).sum(axis=1), known.sum(axis=1))
