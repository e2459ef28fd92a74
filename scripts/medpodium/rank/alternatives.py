"""Would another protocol, scheme or metric have given another ranking? Would other patients?"""

from typing import get_args

import numpy as np
import pandas as pd

from medpodium.config.tasks import Scheme
from medpodium.rank.engine import Engine, decider
from medpodium.rank.field import Field, Rule
from medpodium.rank.frames import stack
from medpodium.rank.intervals import quantiles
from medpodium.rank.measures import CaseMeasure
from medpodium.rank.order import kendall_tau
from medpodium.rank.standings import Standings
from medpodium.rank.sums import mean_over_labels

Rules = dict[tuple[str, str], Rule]  # by kind and name


def resampled_rules(field: Field) -> Rules:
    """The protocol in force, and each metric as the only criterion."""
    rules = {("protocol", next(iter(field.protocols))): field.rule}
    directed = [name for name in field.shown if field.measures[name].sign]
    for name in directed if len(directed) > 1 else []:
        by_case = isinstance(field.measures[name], CaseMeasure)
        rules["metric", name] = Rule((name,), field.rule.scheme if by_case else "mean-then-rank")
    return rules


def _all_rules(field: Field) -> Rules:
    rules = {("protocol", name): rule for name, rule in field.protocols.items()}
    if all(isinstance(field.measures[name], CaseMeasure) for name in field.rule.rank_by):
        for scheme in get_args(Scheme):
            if scheme != "label-rank-sum" or len(field.sheet.labels) > 1:
                rules["scheme", scheme] = Rule(field.rule.rank_by, scheme)
    return rules | resampled_rules(field)


def alternative_tables(standings: Standings) -> dict[str, pd.DataFrame]:
    field, order = standings.field, standings.order
    rules = _all_rules(field)
    _, merit, ranks, _ = Engine(field, standings.patients, rules.values()).observed()
    rankings, agreement, taus = [], [], []
    for key, rule in rules.items():
        quantity, sign = decider(field, rule)
        ranking = ranks[rule][order, 0], quantity, sign * merit[rule][order, 0]
        rankings.append((*key, standings.names(order), *ranking))
        spread = [np.nan] * 5
        if key in resampled_rules(field):
            tau = kendall_tau(ranks[rule][:, 0], standings.resampled.ranks[rule])
            taus.append((*key, np.arange(1, len(tau) + 1), tau))
            spread = _describe(tau)
        agreement.append((*key, kendall_tau(standings.ranks, ranks[rule])[0], *spread))
    return {
        "alternatives": stack("kind name method rank quantity value", rankings),
        "agreement": stack("kind name tau mean median q25 q75 undefined", agreement),
        "tau": stack("kind name resample tau", taus),
    }


def _describe(tau: np.ndarray) -> list[float]:
    row = tau[None]
    return [*mean_over_labels(row), *quantiles(row, [0.5, 0.25, 0.75])[:, 0], np.isnan(tau).sum()]
