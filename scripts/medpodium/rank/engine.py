"""Runs whole protocols on draws of patients, with one draw for all methods, labels and metrics."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from medpodium.rank.draws import Patients
from medpodium.rank.field import Field, Rule
from medpodium.rank.measures import CaseMeasure, Measure
from medpodium.rank.order import rank
from medpodium.rank.schemes import CASE_SCHEMES, Merit
from medpodium.rank.sums import mean_over_labels


class Outcome(NamedTuple):
    """Arrays by method and draw. Scores are of all methods, the rest of the ranked ones."""

    scores: dict[str, np.ndarray]
    merit: dict[Rule, np.ndarray]  # what decides, signed so that higher is better
    ranks: dict[Rule, np.ndarray]
    run_scores: dict[str, np.ndarray]  # by run and draw; `scores` are their means


class Engine:
    """Gives the scores of `metrics` and the rankings under `rules`, on some patients."""

    def __init__(
        self, field: Field, patients: Patients, rules: Iterable[Rule], metrics: Sequence[str] = ()
    ) -> None:
        self._field, self._patients, self._metrics = field, patients, metrics
        self._rules = list(dict.fromkeys(rules))
        self._steps = dict.fromkeys(
            (name, rule.scheme) for rule in self._rules for name in rule.rank_by
        )
        self._by_case: dict[tuple[str, str], Merit] = {}
        averaged = list(metrics)
        for name, scheme in self._steps:
            measure = field.measures[name]
            if scheme in CASE_SCHEMES and isinstance(measure, CaseMeasure):
                merit = CASE_SCHEMES[scheme](measure, field.sheet.rivals, patients)
                self._by_case[name, scheme] = merit
            else:
                averaged.append(name)
        self._measures = {name: field.measures[name] for name in averaged}
        self._all = {
            *self._measures.values(),
            *(m.overall for m in self._measures.values() if m.overall),
        }
        sources = {measure.source for measure in self._all}
        self._sources = {source: source.prepare(patients) for source in sources}

    def by_label(self, weights: np.ndarray) -> dict[Measure, np.ndarray]:
        """Each measure's scores by run, label and draw."""
        totals = {source: total(weights) for source, total in self._sources.items()}
        return {each: each.formula(*totals[each.source]) for each in self._all}

    def observed(self) -> Outcome:
        """The outcome on the data as they stand, as a single draw."""
        return self.run([self._patients.each_once()])

    def run(self, blocks: Iterable[np.ndarray]) -> Outcome:
        """The outcome for blocks of weights by draw and patient."""
        scores, merits = zip(*map(self._run_block, blocks), strict=True)
        merit = {rule: np.hstack([block[rule] for block in merits]) for rule in self._rules}
        by_run = {name: np.hstack([block[name] for block in scores]) for name in self._metrics}
        return Outcome(
            {name: self._field.sheet.runs.mean(values) for name, values in by_run.items()},
            merit,
            {rule: rank(values) for rule, values in merit.items()},
            by_run,
        )

    def _run_block(
        self, weights: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[Rule, np.ndarray]]:
        by_label, rivals = self.by_label(weights), self._field.sheet.rivals
        scores = {
            name: mean_over_labels(by_label[each.overall or each])
            for name, each in self._measures.items()
        }
        merits = {}
        for name, scheme in self._steps:
            measure = self._field.measures[name]
            if (name, scheme) in self._by_case:
                merit = rivals.mean(self._by_case[name, scheme](weights))
            elif scheme == "label-rank-sum":
                means = rivals.mean(by_label[measure][: rivals.total])
                merit = -rank(measure.sign * means).sum(axis=1)
            else:
                merit = measure.sign * rivals.mean(scores[name][: rivals.total])
            merits[name, scheme] = merit
        return scores, {
            rule: _combine(rule, [merits[name, rule.scheme] for name in rule.rank_by])
            for rule in self._rules
        }


def _combine(rule: Rule, merits: list[np.ndarray]) -> np.ndarray:
    if len(merits) == 1 or rule.scheme == "label-rank-sum":
        return np.sum(merits, axis=0, dtype=float)
    return -np.mean([rank(merit) for merit in merits], axis=0)


def decider(field: Field, rule: Rule) -> tuple[str, int]:
    """The name of the quantity that decides, and the sign that turns merit into it."""
    if rule.scheme == "label-rank-sum":
        return "rank_sum", -1
    if len(rule.rank_by) > 1 or rule.scheme == "rank-then-mean":
        return "mean_rank", -1
    metric = rule.rank_by[0]
    sign = field.measures[metric].sign
    return {
        "mean-then-rank": (field.aliases.get(metric, metric), sign),
        "median-then-rank": ("median", sign),
        "rank-then-median": ("median_rank", -1),
        "test-then-rank": ("share_beaten", 1),
    }[rule.scheme]
