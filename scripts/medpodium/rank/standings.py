"""The leaderboard, and the tables that say how far it can be trusted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from medpodium.rank.draws import Patients
from medpodium.rank.engine import Outcome, decider
from medpodium.rank.field import Field
from medpodium.rank.frames import stack
from medpodium.rank.intervals import TAIL, interval, quantiles, rank_interval
from medpodium.rank.significance import holm, tiers


class Standings(NamedTuple):
    """A task's outcome on its data and on the resamples."""

    field: Field
    patients: Patients
    observed: Outcome
    resampled: Outcome

    @property
    def ranks(self) -> np.ndarray:
        return self.observed.ranks[self.field.rule][:, 0]

    @property
    def order(self) -> np.ndarray:
        """The ranked methods' places in the sheet, by rank and then name."""
        return np.argsort(self.ranks, kind="stable")

    @property
    def full_order(self) -> np.ndarray:
        """The same, followed by the unranked methods."""
        return np.r_[self.order, self.field.sheet.ranked : len(self.field.sheet.methods)]

    def names(self, places: np.ndarray) -> list[str]:
        return [self.field.sheet.methods[place] for place in places]

    def methods(self) -> Iterator[tuple[int, str]]:
        """Every method's place in the sheet and its name, in the leaderboard's order."""
        return zip(self.full_order, self.names(self.full_order), strict=True)


def padded(values: np.ndarray, field: Field) -> np.ndarray:
    """The ranked methods' values, with NaN for the others."""
    return np.r_[values, np.full(len(field.sheet.methods) - len(values), np.nan)]


def scores_of(field: Field, outcome: Outcome) -> dict[str, np.ndarray]:
    """The leaderboard's values by method: the quantity that decides, and each metric."""
    deciding, sign = decider(field, field.rule)
    scores = {deciding: padded(sign * outcome.merit[field.rule][:, 0], field)}
    return scores | {name: outcome.scores[name][:, 0] for name in field.shown}


def leaderboard(standings: Standings) -> pd.DataFrame:
    field, patients, observed, resampled = standings
    runs = field.sheet.runs
    columns = {
        "rank": pd.array(padded(standings.ranks, field), dtype="Int64"),
        "method": field.sheet.methods,
        "missing": runs.largest(field.sheet.failed.any(axis=1)).sum(axis=1),
    }
    if runs.several:
        columns["runs"] = runs.counts
    for name, scores in scores_of(field, observed).items():
        columns[name] = scores
        if name in field.shown:
            low, high = interval(resampled.scores[name], patients.count)
            columns |= {f"{name}_low": low, f"{name}_high": high}
            if runs.several:
                columns[f"{name}_sd"] = runs.deviation(observed.run_scores[name][:, 0])
    return pd.DataFrame(columns).take(standings.full_order).reset_index(drop=True)


def rank_counts(standings: Standings, ranks: np.ndarray) -> Iterator[tuple]:
    """Each ranked method's name, every rank, and how often its row of `ranks` holds that."""
    places = np.arange(1, len(ranks) + 1)
    for method, name in zip(standings.order, standings.names(standings.order), strict=True):
        yield name, places, np.bincount(ranks[method], minlength=len(ranks) + 1)[1:]


def stability(standings: Standings) -> pd.DataFrame:
    """The share of resamples in which each method takes each rank."""
    ranks = standings.resampled.ranks[standings.field.rule]
    table = stack("method rank share", rank_counts(standings, ranks))
    return table.assign(share=table["share"] / ranks.shape[1])


def significance(standings: Standings, p: np.ndarray) -> pd.DataFrame:
    better, worse = standings.order[np.array(np.nonzero(~np.eye(len(p), dtype=bool)))]
    names = standings.names(better), standings.names(worse)
    return stack("better worse p p_holm", [(*names, p[better, worse], holm(p)[better, worse])])


def rank_ranges(standings: Standings, p: np.ndarray) -> pd.DataFrame:
    """Each rank with its interval and tier, and the cross and line of the blob plot."""
    field, patients, observed, resampled = standings
    merit = observed.merit[field.rule][:, 0]
    low, high = rank_interval(merit, resampled.merit[field.rule], patients.count)
    blob = quantiles(resampled.ranks[field.rule], [0.5, TAIL, 1 - TAIL])
    table = stack(
        "method rank rank_low rank_high tier resampled_median resampled_low resampled_high",
        [(field.ranked, standings.ranks, low, high, tiers(standings.ranks, holm(p)), *blob)],
    )
    return table.take(standings.order).reset_index(drop=True)


def differences(standings: Standings) -> pd.DataFrame:
    """Each method's score less that of each one listed below it, on the metrics that rank."""
    field, patients, observed, resampled = standings
    order = standings.full_order
    above, below = order[np.array(np.triu_indices(len(order), 1))]
    names = standings.names(above), standings.names(below)

    def block(metric: str) -> tuple:
        scores, draws = observed.scores[metric][:, 0], resampled.scores[metric]
        bounds = interval(draws[above] - draws[below], patients.count)
        return *names, metric, scores[above] - scores[below], *bounds

    return stack("method other metric difference low high", map(block, field.rule.rank_by))
