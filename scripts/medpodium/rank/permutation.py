"""Paired permutation tests: two methods exchange their results, patient by patient."""

from collections.abc import Callable, Sequence

import numpy as np

from medpodium.rank.auroc import Probabilities
from medpodium.rank.draws import Patients, swaps
from medpodium.rank.measures import Measure, Totals
from medpodium.rank.order import TIE
from medpodium.rank.runs import Runs
from medpodium.rank.sums import WeightedSums, mean_over_labels, quotient

# From exchanges by draw and patient to the first method's lead, by pair and draw.
Leads = Callable[[np.ndarray], np.ndarray]
# These bound the memory: pairs tested at once, and for AUROC those pairs times the cases.
_PAIRS_AT_ONCE = 1024
_TERMS_AT_ONCE = 2**23


def permutation_count(methods: int) -> int:
    """Enough draws that the smallest p passes Holm's correction at 5%."""
    return max(9_999, 25 * methods * (methods - 1))


def permutation_test(
    measures: Sequence[Measure], runs: Runs, patients: Patients, seed: int
) -> np.ndarray:
    """p[a, b] that run a beats b, among the first `runs`. Within a method it is 1."""
    at_once = _PAIRS_AT_ONCE
    if any(isinstance(measure.source, Probabilities) for measure in measures):
        at_once = min(at_once, max(_TERMS_AT_ONCE // patients.cases, 1))
    draws, pairs = permutation_count(runs.methods), runs.pairs()
    as_large = np.where(runs.owners[:, None] == runs.owners, draws, 0)
    for start in range(0, pairs.shape[1], at_once):
        a, b = pairs[:, start : start + at_once]
        statistic = _statistic([_leads(each, a, b, patients) for each in measures], patients, seed)
        observed = statistic(np.zeros((1, patients.count)))
        for lead in map(statistic, swaps(patients.count, draws, seed)):
            as_large[a, b] += np.count_nonzero(lead >= observed - 1e-9, axis=1)
            as_large[b, a] += np.count_nonzero(lead <= observed + 1e-9, axis=1)
    return (1 + as_large) / (1 + draws)


def _statistic(leads: list[Leads], patients: Patients, seed: int) -> Leads:
    """The sum of the leads, each in units of its spread in draws that the test does not use."""
    pilot = next(swaps(patients.count, 256, seed + 1))
    spreads = (np.sqrt(np.mean(lead(pilot) ** 2, axis=1, keepdims=True)) for lead in leads)
    units = [quotient(np.ones(1), spread, 0.0) for spread in spreads]
    return lambda exchanges: np.sum(
        [lead(exchanges) * unit for lead, unit in zip(leads, units, strict=True)], axis=0
    )


def _leads(measure: Measure, a: np.ndarray, b: np.ndarray, patients: Patients) -> Leads:
    if isinstance(measure.source, Probabilities):
        return _auroc_leads(measure.source, a, b, patients)
    return _total_leads(measure, measure.source, a, b, patients)


def _total_leads(
    measure: Measure, totals: Totals, a: np.ndarray, b: np.ndarray, patients: Patients
) -> Leads:
    """A method's totals lose its own exchanged share and gain the rival's.

    So one product for each method serves all of its pairs.
    """
    sums = [WeightedSums(patients.add_up(part[: b.max() + 1])) for part in totals.parts]
    wholes = [total(patients.each_once()) for total in sums]

    def leads(exchanges: np.ndarray) -> np.ndarray:
        first, second = list(wholes), list(wholes)
        for part, whole in enumerate(wholes):
            if len(whole) > 1:
                share = sums[part](exchanges)
                gain = share[b] - share[a]
                first[part], second[part] = whole[a] + gain, whole[b] - gain
        scores = (mean_over_labels(measure.formula(*parts)) for parts in (first, second))
        return measure.sign * _gap(*scores)

    return leads


def _auroc_leads(source: Probabilities, a: np.ndarray, b: np.ndarray, patients: Patients) -> Leads:
    """Methods exchange their cases' ranks, so that calibration plays no part.

    The difference of two areas is then a sum over cases, and an exchange flips a term's sign.
    """
    terms = np.zeros((len(a), source.positive.shape[1]))
    for values, positive in zip(source.values.swapaxes(0, 1), source.positive, strict=True):
        couples = positive.sum() * (~positive).sum()
        scored = [method for method in np.union1d(a, b) if not np.isnan(values[method, 0])]
        places = {method: _twice_places(values[method]) for method in scored}
        for pair, (first, second) in enumerate(zip(a, b, strict=True)):
            if couples and first in places and second in places:
                terms[pair] += _area_terms(places[first], places[second], positive) / couples
    sums = WeightedSums(patients.add_up(terms))
    whole = sums(patients.each_once())

    def leads(exchanges: np.ndarray) -> np.ndarray:
        flipped = sums(exchanges)
        return _gap(whole - flipped, flipped)

    return leads


def _gap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first - second`, and 0 where they tie or either has no value."""
    gap = first - second
    return np.where(np.abs(gap) > TIE * np.abs(first), gap, 0)


def _twice_places(values: np.ndarray) -> np.ndarray:
    """Twice each value's mid-rank, less 1: a whole number under twice their count."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (2 * counts.cumsum() - counts)[inverse]


def _area_terms(a: np.ndarray, b: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """How many more of the other class's pooled places each case gets right under a than b."""

    def beaten(others: np.ndarray) -> np.ndarray:
        counts = np.bincount(np.concatenate([a[others], b[others]]), minlength=2 * len(a))
        below = counts.cumsum() - counts / 2
        return below[a] - below[b]

    return np.where(positive, beaten(~positive), -beaten(positive))
