"""The schemes that need each case's value: each gives a metric's merit for every draw."""

from collections.abc import Callable

import numpy as np

from medpodium.rank.draws import Patients, in_slices
from medpodium.rank.measures import CaseMeasure, mean_of
from medpodium.rank.runs import Runs
from medpodium.rank.sums import quotient
from medpodium.rank.wilcoxon import wilcoxon

ALPHA = 0.05
# From weights by draw and patient to merit by run and draw. Higher merit is better.
Merit = Callable[[np.ndarray], np.ndarray]


def _median_then_rank(measure: CaseMeasure, runs: Runs, patients: Patients) -> Merit:
    return _medians(measure.sign * measure.case_values(runs), patients)


def _rank_then_median(measure: CaseMeasure, runs: Runs, patients: Patients) -> Merit:
    return _medians(-measure.case_ranks(runs), patients)


def _rank_then_mean(measure: CaseMeasure, runs: Runs, patients: Patients) -> Merit:
    totals = mean_of(measure.case_ranks(runs)[:, None]).prepare(patients)

    def merit(weights: np.ndarray) -> np.ndarray:
        ranks, cases = totals(weights)
        return -quotient(ranks, cases)[:, 0]

    return merit


def _test_then_rank(measure: CaseMeasure, runs: Runs, patients: Patients) -> Merit:
    merit = measure.patient_merit(runs, patients)

    def share_beaten(weights: np.ndarray) -> np.ndarray:
        beats = wilcoxon(merit, weights, runs) < ALPHA
        return runs.mean(beats.swapaxes(0, 1)).sum(axis=0) / max(runs.methods - 1, 1)

    return share_beaten


CASE_SCHEMES: dict[str, Callable[[CaseMeasure, Runs, Patients], Merit]] = {
    "median-then-rank": _median_then_rank,
    "rank-then-mean": _rank_then_mean,
    "rank-then-median": _rank_then_median,
    "test-then-rank": _test_then_rank,
}


def _medians(values: np.ndarray, patients: Patients) -> Merit:
    """Each run's cases are sorted once, so that a draw needs only a running sum."""
    rows = {}
    for run, row in enumerate(patients.select(values)):
        if len(order := np.argsort(row)[: np.count_nonzero(~np.isnan(row))]):
            rows[run] = row[order], patients.of_case[order]

    def medians(weights: np.ndarray) -> np.ndarray:
        result = np.full((len(values), len(weights)), np.nan)
        for draws, counts in in_slices(weights):
            for run, (ascending, patient) in rows.items():
                result[run, draws] = _weighted_median(ascending, counts.take(patient, axis=1))
        return result

    return medians


def _weighted_median(ascending: np.ndarray, counts: np.ndarray) -> np.ndarray:
    running = counts.cumsum(axis=1, dtype=np.int32)
    total = running[:, -1:]
    lower, upper = ((running > place).argmax(axis=1) for place in ((total - 1) // 2, total // 2))
    return np.where(total[:, 0] > 0, (ascending[lower] + ascending[upper]) / 2, np.nan)
