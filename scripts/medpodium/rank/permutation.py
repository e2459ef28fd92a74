"""Paired permutation tests: two methods exchange their results, patient by patient."""

from collections.abc import Callable, Sequence

import numpy as np

from medpodium.rank.auroc import Probabilities
from medpodium.rank.draws import Patients, swaps
from medpodium.rank.measures import Measure, Totals
from medpodium.rank.order import TIE
from medpodium.rank.sums import WeightedSums, mean_over_labels, quotient

# From a method to its lead over each earlier one, by rival and draw. Draw 0 exchanges nothing.
Leads = Callable[[int], np.ndarray]


def permutation_count(methods: int) -> int:
    """Enough draws that the smallest p passes Holm's correction at 5%."""
    return max(9_999, 25 * methods * (methods - 1))


def permutation_test(
    measures: Sequence[Measure], methods: int, patients: Patients, seed: int
) -> np.ndarray:
    """p[a, b] that method a beats b, among the first `methods`.

    With several measures, the statistic is the sum of their leads, each in units of its spread.
    """
    swapper = _Swapper(methods, patients, seed)
    leads = [swapper.leads(measure) for measure in measures]
    p = np.ones((methods, methods))
    for method in range(1, methods):
        lead = np.sum([_standardise(each(method)) for each in leads], axis=0)
        p[method, :method] = (lead >= lead[:, :1] - 1e-9).mean(axis=1)
        p[:method, method] = (lead <= lead[:, :1] + 1e-9).mean(axis=1)
    return p


def _standardise(leads: np.ndarray) -> np.ndarray:
    leads = np.nan_to_num(leads)  # a method with no score shows no lead, nor does its rival
    return quotient(leads, np.sqrt((leads * leads).mean(axis=1, keepdims=True)), 0.0)


class _Swapper:
    def __init__(self, methods: int, patients: Patients, seed: int) -> None:
        self._methods, self._patients, self._seed = methods, patients, seed

    def leads(self, measure: Measure) -> Leads:
        if isinstance(measure.source, Probabilities):
            return self._auroc_leads(measure.source)
        return self._total_leads(measure, measure.source)

    def _exchanged(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums over all patients, and over those that each draw exchanges."""
        sums = WeightedSums(self._patients.add_up(values))
        whole = sums(self._patients.each_once())
        blocks = swaps(self._patients.count, permutation_count(self._methods), self._seed)
        return whole, np.concatenate([np.zeros_like(whole), *map(sums, blocks)], axis=-1)

    def _total_leads(self, measure: Measure, totals: Totals) -> Leads:
        """A method's totals lose its own exchanged share and gain the rival's.

        So one product for each method serves every pair.
        """
        own = [part[: self._methods] for part in totals.parts if len(part) > 1]
        wholes, shares = map(list, self._exchanged(np.stack(own)))

        def score(method: slice, rival: slice) -> np.ndarray:
            mixed = (
                whole[method] + (share[rival] - share[method])
                for whole, share in zip(wholes, shares, strict=True)
            )
            parts = [next(mixed) if total is None else total for total in shared]
            return measure.sign * mean_over_labels(measure.formula(*parts))

        shared = [
            self._patients.add_up(part).sum(axis=-1, keepdims=True) if len(part) == 1 else None
            for part in totals.parts
        ]

        def leads(method: int) -> np.ndarray:
            one, earlier = slice(method, method + 1), slice(method)
            return _without_noise(score(one, earlier), score(earlier, one))

        return leads

    def _auroc_leads(self, source: Probabilities) -> Leads:
        """Methods exchange their cases' ranks, so that calibration plays no part.

        The difference of two areas is then a sum over cases, and an exchange flips a term's sign.
        """
        places = [
            [_twice_places(row) for row in method] for method in source.values[: self._methods]
        ]
        pairs = source.positive.sum(axis=1) * (~source.positive).sum(axis=1)

        def leads(method: int) -> np.ndarray:
            terms = np.zeros((method, source.positive.shape[1]))
            for rival, label in np.ndindex(method, len(pairs)):
                if pairs[label] and not np.isnan(source.values[[method, rival], label, 0]).any():
                    both = places[method][label], places[rival][label]
                    terms[rival] += _area_terms(*both, source.positive[label]) / pairs[label]
            whole, share = self._exchanged(terms)
            return _without_noise(whole - share, share)

        return leads


def _without_noise(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a - b`, and 0 where they tie."""
    difference = a - b
    difference[np.abs(difference) <= TIE * np.abs(a)] = 0
    return difference


def _twice_places(values: np.ndarray) -> np.ndarray:
    """Twice each value's mid-rank, from 1 to twice their number less 1."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (2 * counts.cumsum() - counts)[inverse]


def _area_terms(a: np.ndarray, b: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """How many more of the other class's pooled places each case gets right under a than b."""

    def beaten(others: np.ndarray) -> np.ndarray:
        counts = np.bincount(np.concatenate([a[others], b[others]]), minlength=2 * len(a))
        below = counts.cumsum() - counts / 2
        return below[a] - below[b]

    return np.where(positive, beaten(~positive), -beaten(positive))
