"""Which ranked method beats which, and the tiers that follow."""

import numpy as np

from medpodium.rank.draws import Patients
from medpodium.rank.field import Field
from medpodium.rank.measures import CaseMeasure, Measure, mean_of
from medpodium.rank.permutation import permutation_test
from medpodium.rank.schemes import ALPHA
from medpodium.rank.sums import mean_over_labels, quotient
from medpodium.rank.wilcoxon import wilcoxon


def choose_test(field: Field) -> str:
    """The test that suits the protocol in force."""
    rank_by, scheme = field.rule
    if not all(isinstance(field.measures[name], CaseMeasure) for name in rank_by):
        return "permutation"
    return "rank-permutation" if len(rank_by) > 1 or scheme == "label-rank-sum" else "wilcoxon"


def p_values(field: Field, patients: Patients, seed: int) -> np.ndarray:
    """p[a, b], one-sided and unadjusted, that ranked method a beats b.

    It is the mean of p over each run of a against each run of b. A test of the runs' averages
    would not hold its level: an average of many runs errs often and a little, where one run errs
    seldom and much, so the two cannot be exchanged.
    """
    runs, test = field.sheet.rivals, choose_test(field)
    measures = [field.measures[name] for name in field.rule.rank_by]
    if runs.methods < 2:
        return np.ones((runs.methods, runs.methods))
    if test == "wilcoxon" and isinstance(measures[0], CaseMeasure):
        merit = measures[0].patient_merit(runs, patients)
        return runs.mean_of_pairs(wilcoxon(merit, patients.each_once(), runs)[..., 0])
    if test == "rank-permutation":
        measures = [Measure(mean_of(mean_case_ranks(field)[:, None]), quotient, sign=-1)]
    return runs.mean_of_pairs(permutation_test(measures, runs, patients, seed))


def mean_case_ranks(field: Field) -> np.ndarray:
    """Each ranked run's mean rank on each case, over what the protocol in force ranks apart."""
    runs, by_label = field.sheet.rivals, field.rule.scheme == "label-rank-sum"
    ranks = [
        measure.label_ranks(runs) if by_label else measure.case_ranks(runs)[:, None]
        for measure in map(field.measures.get, field.rule.rank_by)
        if isinstance(measure, CaseMeasure)
    ]
    return mean_over_labels(np.concatenate(ranks, axis=1))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's correction of a square of p-values, whose family is every ordered pair."""
    pairs = ~np.eye(len(p), dtype=bool)
    order = np.argsort(p[pairs], kind="stable")
    stepped = np.maximum.accumulate(p[pairs][order] * np.arange(len(order), 0, -1))
    adjusted = np.ones_like(p)
    adjusted[pairs] = np.minimum(stepped, 1)[np.argsort(order)]
    return adjusted


def tiers(ranks: np.ndarray, p_holm: np.ndarray) -> np.ndarray:
    """Each method's tier, from 1.

    A tier runs from the best method left down to the last rank that it does not beat.
    """
    tier = np.zeros(len(ranks), int)
    while (left := tier == 0).any():
        leaders = left & (ranks == ranks[left].min())
        unbeaten = left & (p_holm[leaders] >= ALPHA).any(axis=0)
        tier[left & (ranks <= ranks[unbeaten].max())] = tier.max() + 1
    return tier
