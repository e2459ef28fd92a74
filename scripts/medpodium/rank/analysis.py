"""From a task's per-case scores to all of its tables."""

from collections.abc import Collection, Sequence

import pandas as pd

from medpodium.config.tasks import AnyTask
from medpodium.io.errors import InputError
from medpodium.rank.alternatives import alternative_tables, resampled_rules
from medpodium.rank.breakdowns import (
    fold_tables,
    label_table,
    run_table,
    split_into_subgroups,
    subgroup_table,
)
from medpodium.rank.classes import class_tables
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine, decider
from medpodium.rank.field import Field
from medpodium.rank.findings import failure_table, finding_table
from medpodium.rank.kinds import build_field
from medpodium.rank.permutation import permutation_count
from medpodium.rank.sheet import read_sheet
from medpodium.rank.significance import choose_test, p_values
from medpodium.rank.spread import spread_tables
from medpodium.rank.standings import (
    Standings,
    differences,
    leaderboard,
    rank_ranges,
    significance,
    stability,
)


def analyse(
    task: AnyTask,
    scores: pd.DataFrame,
    truth: pd.DataFrame,
    cases: pd.DataFrame,
    *,
    unranked: Collection[str] = (),
    leaked: Collection[str] = (),
    subgroups: Sequence[str] = (),
    seed: int = 0,
    resamples: int = 1000,
) -> dict[str, pd.DataFrame]:
    """A task's tables by file stem. docs/ranking.md describes what goes in and what comes out."""
    field = build_field(task, read_sheet(scores, truth, cases, unranked), truth)
    tables = analyse_field(field, subgroups, seed, resamples)
    is_leaked = field.sheet.cases["case"].isin(leaked)
    tables["summary"]["leaked"] = is_leaked.sum()
    if is_leaked.any() and not is_leaked.all():
        clean = field.sheet.cases[~is_leaked]
        del field  # so that two sheets are never in memory
        truth = truth[truth["case"].isin(clean["case"])]
        field = build_field(task, read_sheet(scores, truth, clean, unranked), truth)
        standings = _resample(field, seed, resamples)
        ranks = rank_ranges(standings, p_values(field, standings.patients, seed))
        tables["without_leaks"] = _beside(leaderboard(standings), ranks, tables["leaderboard"])
    return tables


def _beside(board: pd.DataFrame, ranks: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """A leaderboard of some cases, with its rank intervals and tiers, and the rank on all cases."""
    ranges = ranks.set_index("method")[["rank_low", "rank_high", "tier"]].astype("Int64")
    on_all = whole.set_index("method")["rank"].rename("rank_on_all")
    return board.join(ranges, on="method").join(on_all, on="method")


def analyse_field(
    field: Field, subgroups: Sequence[str], seed: int, resamples: int
) -> dict[str, pd.DataFrame]:
    """Every task gets every table. One that does not apply has its columns and no rows."""
    if resamples < 1 or seed < 0:
        raise InputError("Ranking needs at least one resample, and a seed that is not negative.")
    parts = split_into_subgroups(field.sheet.cases, subgroups)
    standings = _resample(field, seed, resamples)
    p = p_values(field, standings.patients, seed)
    ranks = rank_ranges(standings, p)
    board = leaderboard(standings)
    return {
        "leaderboard": board,
        "stability": stability(standings),
        "significance": significance(standings, p),
        "summary": _summary(standings, ranks, seed, resamples),
        "ranks": ranks,
        "without_leaks": _beside(board, ranks, board)[:0],
        "differences": differences(standings),
        **alternative_tables(standings),
        "labels": label_table(standings),
        "runs": run_table(standings),
        "subgroups": subgroup_table(standings, parts),
        **fold_tables(standings),
        "failures": failure_table(standings),
        "findings": finding_table(standings),
        **class_tables(standings, bootstrap(standings.patients.count, resamples, seed)),
        **spread_tables(standings, seed),
    }


def _resample(field: Field, seed: int, resamples: int) -> Standings:
    patients = Patients(field.sheet.group)
    engine = Engine(field, patients, resampled_rules(field).values(), field.shown)
    resampled = engine.run(bootstrap(patients.count, resamples, seed))
    return Standings(field, patients, engine.observed(), resampled)


def _summary(standings: Standings, ranks: pd.DataFrame, seed: int, resamples: int) -> pd.DataFrame:
    """One row, with all that a methods paragraph states."""
    field, test = standings.field, choose_test(standings.field)
    top = ranks["method"][ranks["tier"] == 1].tolist()
    row = {
        "cases": standings.patients.cases,
        "patients": standings.patients.count,
        "methods": len(field.sheet.methods),
        "ranked": field.sheet.ranked,
        "protocol": next(iter(field.protocols)),
        "scheme": field.rule.scheme,
        "rank_by": ", ".join(field.rule.rank_by),
        "quantity": decider(field, field.rule)[0],
        "test": test,
        "permutations": 0 if test == "wilcoxon" else permutation_count(field.sheet.ranked),
        "resamples": resamples,
        "seed": seed,
        "winner": top[0] if len(top) == 1 < len(ranks) else "",
        "leaked": 0,
    }
    return pd.DataFrame([row])
