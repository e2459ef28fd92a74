"""95% intervals from resamples, which lie along the last axis."""

import numpy as np
from scipy.special import ndtr, stdtrit

from medpodium.rank.order import TIE
from medpodium.rank.sums import quotient

TAIL = 0.025


def student(count: int) -> float:
    """The multiple of its standard error that bounds a mean of `count` values."""
    return float(stdtrit(count - 1, 1 - TAIL))


def _expanded_tail(patients: int) -> float:
    """Resamples spread too little when patients are few. A thinner tail makes up for it."""
    return float(ndtr(-np.sqrt(patients / (patients - 1)) * student(patients)))


def quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """Linear quantiles of each row, by share and row, without its NaN; NaN if that is all."""
    ascending = np.sort(values, axis=-1)
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=-1) - 1, 0)
    place = np.multiply.outer(shares, last)
    rows = np.arange(len(values))
    lower, upper = (ascending[rows, side(place).astype(int)] for side in (np.floor, np.ceil))
    return lower + (upper - lower) * (place % 1)


def interval(resampled: np.ndarray, patients: int) -> np.ndarray:
    """Each row's expanded percentile interval. One patient gives none."""
    if patients < 2:
        return np.full((2, len(resampled)), np.nan)
    tail = _expanded_tail(patients)
    return quantiles(resampled, [tail, 1 - tail])


def rank_interval(merit: np.ndarray, resampled: np.ndarray, patients: int) -> np.ndarray:
    """The best and worst rank that each method may truly hold.

    Percentiles of resampled ranks are too narrow when methods are close. So count the rivals that
    are surely ahead and surely behind, by intervals that hold for all of a method's gaps at once.
    """
    methods = len(merit)
    bounds = np.tile([[1], [methods]], methods)
    has_score = np.flatnonzero(~np.isnan(merit))
    bounds[0, np.isnan(merit)], bounds[1, has_score] = len(has_score) + 1, len(has_score)
    merit, resampled = merit[has_score], resampled[has_score]
    resampled = resampled[:, ~np.isnan(resampled).any(axis=0)]
    if patients < 2 or not resampled.size:
        return bounds
    for place, method in enumerate(has_score):
        gaps = merit - merit[place]
        errors = resampled - resampled[place] - gaps[:, None]
        spread = np.sqrt((errors * errors).mean(axis=1))
        largest = quotient(np.abs(errors), spread[:, None], 0.0).max(axis=0)
        reach = spread * np.quantile(largest, 1 - 2 * _expanded_tail(patients))
        sure = np.abs(gaps) > np.maximum(reach, TIE * np.abs(merit))
        bounds[:, method] += np.sum(sure & (gaps > 0)), -np.sum(sure & (gaps < 0))
    return bounds
