"""From a task's per-case scores to all of its tables."""

from collections.abc import Collection, Sequence

import pandas as pd

from medpodium.config.tasks import AnyTask
from medpodium.rank import standings as core
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine
from medpodium.rank.field import Field
from medpodium.rank.kinds import build_field
from medpodium.rank.sheet import read_sheet
from medpodium.rank.significance import p_values


def analyse(
    task: AnyTask,
    scores: pd.DataFrame,
    truth: pd.DataFrame,
    cases: pd.DataFrame,
    *,
    unranked: Collection[str] = (),
    subgroups: Sequence[str] = (),
    seed: int = 0,
    resamples: int = 1000,
) -> dict[str, pd.DataFrame]:
    """A task's tables by file stem. docs/ranking.md describes what goes in and what comes out."""
    field = build_field(task, read_sheet(scores, truth, cases, unranked), truth)
    return analyse_field(field, subgroups, seed, resamples)


def analyse_field(
    field: Field, subgroups: Sequence[str], seed: int, resamples: int
) -> dict[str, pd.DataFrame]:
    patients = Patients(field.sheet.group)
    engine = Engine(field, patients, [field.rule], field.shown)
    resampled = engine.run(bootstrap(patients.count, resamples, seed))
    standings = core.Standings(field, patients, engine.observed(), resampled)
    p = p_values(field, patients, seed)
    return {
        "leaderboard": core.leaderboard(standings),
        "stability": core.stability(standings),
        "significance": core.significance(standings, p),
        "ranks": core.rank_ranges(standings, p),
        "differences": core.differences(standings),
    }
