"""The one-sided paired Wilcoxon test, for every pair of methods and many draws at once."""

import numpy as np
from scipy.special import ndtr

from medpodium.rank.order import TIE
from medpodium.rank.runs import Runs
from medpodium.rank.sums import quotient


def wilcoxon(merit: np.ndarray, weights: np.ndarray, runs: Runs) -> np.ndarray:
    """p[a, b, draw] that run a beats b, from merit[run, patient]. Within a method it is 1.

    Zeros are dropped, and the normal approximation has the tie and continuity corrections.
    A patient drawn twice counts as two patients with tied differences.
    """
    p = np.ones((len(merit), len(merit), len(weights)))
    for a, b in runs.pairs().T:
        excess, deviation = _signed_ranks(merit[a], merit[b], weights)
        p[a, b] = ndtr(quotient(0.5 - excess, deviation, np.inf))
        p[b, a] = ndtr(quotient(0.5 + excess, deviation, np.inf))
    return p


def _signed_ranks(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """How far the sum of the positive ranks lies above its expectation, and its deviation."""
    size, noise = np.abs(a - b), TIE * np.maximum(np.abs(a), np.abs(b))
    differing = np.flatnonzero(size > noise)
    order = differing[np.argsort(size[differing])]
    counts = weights.take(order, axis=1)
    signed = counts * np.sign(a - b)[order]
    starts = np.flatnonzero(np.diff(size[order], prepend=-np.inf) > noise[order])
    if len(starts) < len(order):
        counts, signed = (np.add.reduceat(each, starts, axis=1) for each in (counts, signed))
    ranks = counts.cumsum(axis=1) - (counts - 1) / 2
    return (signed * ranks).sum(axis=1) / 2, np.sqrt((counts * ranks * ranks).sum(axis=1)) / 2
