"""Ranks, and how far two rankings agree. Methods lie along the first axis."""

from collections.abc import Iterator

import numpy as np

from medpodium.rank.sums import quotient

# Scores this close, as a share of their size, are equal. Tables keep twelve digits.
TIE = 1e-11
_LAST = -1e300


def rank(merit: np.ndarray) -> np.ndarray:
    """Ranks from 1 for the highest merit. Ties take the lowest rank, and NaN comes last."""
    # With tens of methods, counting who is ahead is several times faster than sorting.
    ranks = np.ones(merit.shape, np.min_scalar_type(len(merit)))
    for beaten in ahead_of(merit):
        ranks += beaten.view(np.uint8)
    return ranks.astype(np.int32)


def ahead_of(merit: np.ndarray) -> Iterator[np.ndarray]:
    """For each row in turn, which rows it is ahead of. One array is used again for all."""
    merit = np.fmax(merit, _LAST)
    bar = np.abs(merit)
    bar *= TIE
    bar += merit
    beaten = np.empty(merit.shape, bool)
    return (np.greater(rival, bar, out=beaten) for rival in merit)


def mid_rank(merit: np.ndarray) -> np.ndarray:
    """Like `rank`, but ties share the mean of their places."""
    ranks = rank(merit)
    return (ranks + len(merit) + 1 - rank(ranks)) / 2


def kendall_tau(reference: np.ndarray, rankings: np.ndarray) -> np.ndarray:
    """Tau-b between one ranking and each column of `rankings`; NaN where either is all ties."""
    agreement, untied = np.zeros((2, rankings.shape[1]))
    reference_untied = 0
    for method in range(1, len(reference)):
        expected = np.sign(reference[:method] - reference[method])
        found = np.sign(rankings[:method] - rankings[method])
        agreement += (expected[:, None] * found).sum(axis=0)
        untied += np.count_nonzero(found, axis=0)
        reference_untied += int(np.count_nonzero(expected))
    return quotient(agreement, np.sqrt(untied * reference_untied))
