"""The leaderboard, and the tables that say how far it can be trusted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from medpodium.rank.draws import Patients
from medpodium.rank.engine import Outcome, decider
from medpodium.rank.field import Field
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

    def names(self, places: np.ndarray) -> pd.Series:
        return pd.Series(self.field.sheet.methods, dtype=str).take(places).reset_index(drop=True)


def padded(values: np.ndarray, field: Field) -> np.ndarray:
    """The ranked methods' values, with NaN for the others."""
    return np.r_[values, np.full(len(field.sheet.methods) - len(values), np.nan)]


def leaderboard(standings: Standings) -> pd.DataFrame:
    field, patients, observed, resampled = standings
    columns = {
        "rank": pd.array(padded(standings.ranks, field), dtype="Int64"),
        "method": field.sheet.methods,
        "missing": field.sheet.failed.any(axis=1).sum(axis=1),
    }
    deciding, sign = decider(field, field.rule)
    if deciding not in field.shown:
        columns[deciding] = padded(sign * observed.merit[field.rule][:, 0] + 0.0, field)
    for name in field.shown:
        low, high = interval(resampled.scores[name], patients.count)
        columns |= {name: observed.scores[name][:, 0], f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(columns).take(standings.full_order).reset_index(drop=True)


def stability(standings: Standings) -> pd.DataFrame:
    """The share of resamples in which each method takes each rank."""
    ranks = standings.resampled.ranks[standings.field.rule]
    table = rank_counts(standings, ranks, "share")
    return table.assign(share=table["share"] / ranks.shape[1])


def rank_counts(standings: Standings, ranks: np.ndarray, name: str) -> pd.DataFrame:
    """How often each row of `ranks` holds each rank."""
    order, size = standings.order, len(ranks)
    counts = [np.bincount(ranks[method], minlength=size + 1)[1:] for method in order]
    return pd.DataFrame(
        {
            "method": standings.names(order.repeat(size)),
            "rank": np.tile(np.arange(1, size + 1), size),
            name: np.array(counts, int).ravel(),
        }
    )


def _ordered_pairs(standings: Standings) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.nonzero(~np.eye(len(standings.ranks), dtype=bool))
    return standings.order[first], standings.order[second]


def significance(standings: Standings, p: np.ndarray) -> pd.DataFrame:
    better, worse = pairs = _ordered_pairs(standings)
    return pd.DataFrame(
        {
            "better": standings.names(better),
            "worse": standings.names(worse),
            "p": p[pairs],
            "p_holm": holm(p)[pairs],
        }
    )


def rank_ranges(standings: Standings, p: np.ndarray) -> pd.DataFrame:
    """Each rank with its interval and tier, and the cross and line of the blob plot."""
    field, patients, observed, resampled = standings
    merit = observed.merit[field.rule][:, 0]
    low, high = rank_interval(merit, resampled.merit[field.rule], patients.count)
    first, median, last = quantiles(resampled.ranks[field.rule], [TAIL, 0.5, 1 - TAIL])
    columns = {
        "method": field.ranked,
        "rank": standings.ranks,
        "rank_low": low,
        "rank_high": high,
        "tier": tiers(standings.ranks, holm(p)),
        "resampled_median": median,
        "resampled_low": first,
        "resampled_high": last,
    }
    return pd.DataFrame(columns).take(standings.order).reset_index(drop=True)


def differences(standings: Standings) -> pd.DataFrame:
    """Each method's score less that of each one listed below it, on the metrics that rank."""
    field, patients, observed, resampled = standings
    above, below = (
        standings.full_order[side] for side in np.triu_indices(len(field.sheet.methods), 1)
    )
    tables = []
    for name in field.rule.rank_by:
        scores, draws = observed.scores[name][:, 0], resampled.scores[name]
        low, high = interval(draws[above] - draws[below], patients.count)
        columns = {
            "method": standings.names(above),
            "other": standings.names(below),
            "metric": name,
        }
        gaps = {"difference": scores[above] - scores[below], "low": low, "high": high}
        tables.append(pd.DataFrame(columns | gaps))
    return pd.concat(tables, ignore_index=True)
