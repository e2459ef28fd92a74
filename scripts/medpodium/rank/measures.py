"""A metric as the engine sees it: arrays over run, label and case, and a formula."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medpodium.rank.auroc import Probabilities
from medpodium.rank.draws import Patients
from medpodium.rank.runs import Runs
from medpodium.rank.sums import WeightedSums, mean_over_labels, quotient


@dataclass(frozen=True, eq=False)
class Totals:
    """Quantities that add up over cases. One that all runs share has a first axis of 1."""

    parts: tuple[np.ndarray, ...]

    def prepare(self, patients: Patients) -> Callable[[np.ndarray], list[np.ndarray]]:
        """A function from draws to each part's totals by run, label and draw."""
        sums = [WeightedSums(patients.add_up(part)) for part in self.parts]
        return lambda weights: [total(weights) for total in sums]


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric: `formula` turns what `source` gives for a draw into a score for each label."""

    source: Totals | Probabilities
    formula: Callable[..., np.ndarray]
    sign: int = 1  # 1 where higher is better, -1 where lower is, 0 where neither
    overall: "Measure | None" = None  # gives the score, where that is not the mean over labels


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseMeasure(Measure):
    """A metric that has a value for each case."""

    values: np.ndarray  # a failure has its price; NaN where the label does not apply
    failed: np.ndarray

    def case_values(self, runs: Runs) -> np.ndarray:
        """The first runs' means over labels, by run and case."""
        return mean_over_labels(self.values[: runs.total])

    def case_ranks(self, runs: Runs) -> np.ndarray:
        """Their ranks on each case, last with any failure; NaN where the metric does not apply."""
        return self.ranks(runs, self.case_values(runs), self.failed[: runs.total].any(axis=1))

    def label_ranks(self, runs: Runs) -> np.ndarray:
        """Their ranks on each label of each case."""
        return self.ranks(runs, self.values[: runs.total], self.failed[: runs.total])

    def patient_merit(self, runs: Runs, patients: Patients) -> np.ndarray:
        """Their means over each patient's cases, signed so that higher is better."""
        values = self.case_values(runs)
        known = ~np.isnan(values)
        sums = patients.add_up(np.where(known, values, 0))
        return self.sign * quotient(sums, patients.add_up(known))

    def ranks(self, runs: Runs, values: np.ndarray, failed: np.ndarray) -> np.ndarray:
        ranks = runs.rank(np.where(failed, np.nan, self.sign * values))
        return np.where(np.isnan(values), np.nan, ranks)


def mean_of(values: np.ndarray) -> Totals:
    """The two totals whose quotient is the mean of the values that are not NaN."""
    known = ~np.isnan(values)
    if known.all():
        return Totals((values, known[:1, :1]))
    shared = (known == known[:1]).all()
    return Totals((np.where(known, values, 0), known[:1] if shared else known))


def per_case(
    values: np.ndarray, failed: np.ndarray, sign: int, cases_first: bool = False
) -> CaseMeasure:
    """The score is the mean of the labels' means, or with `cases_first` of the cases' means."""
    overall = None
    if cases_first and values.shape[1] > 1:
        overall = Measure(mean_of(mean_over_labels(values)[:, None]), quotient, sign)
    return CaseMeasure(mean_of(values), quotient, sign, overall, values=values, failed=failed)
