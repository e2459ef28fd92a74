"""Ranking one task of a benchmark, with the notes that must travel with its leaderboard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from medpodium.audit.findings import is_partial
from medpodium.audit.leaks import leaked_tests
from medpodium.config.metrics import FAILURES
from medpodium.config.tasks import AnyTask, Classification, parse_task
from medpodium.data.table import require_subgroups, scored_cases
from medpodium.io.tables import load_table
from medpodium.rank.analysis import analyse


def rank_task(
    name: str,
    ranking: Mapping[str, Any],
    scores: pd.DataFrame,
    truth: pd.DataFrame,
    cases: pd.DataFrame,
    findings: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """A task's tables, from what its plan says in `ranking` and from the audit's whole tables."""
    task = parse_task(ranking["task"])
    scored = scored_cases(cases[cases["used"] & (cases["task"] == name)])
    ranking = {**ranking, "subgroups": require_subgroups(ranking["subgroups"], scored)}
    teams = _teams(ranking["teams"], ranking["skipped"], scores)
    failed = list(teams["method"][teams["status"] == "failed"])
    tables = analyse(
        task,
        scores,
        truth,
        scored,
        unranked=[*ranking["unranked"], *failed],
        leaked=leaked_tests(cases, findings, name),
        **{key: ranking[key] for key in ("subgroups", "seed", "resamples")},
    )
    board = tables["leaderboard"]
    if len(teams):
        board["status"] = np.where(board["method"].isin(failed), "failed", "scored")
    reason = why_not_comparable(name, task, findings, ranking["made_up"])
    return tables | {"leaderboard": annotate(board, task, reason), "teams": teams}


def _teams(teams: Sequence[str], skipped: Sequence[str], scores: pd.DataFrame) -> pd.DataFrame:
    usable = set(scores["method"][~scores["status"].isin(FAILURES)].unique()) if teams else set()
    rows = [(team, "scored" if team in usable else "failed") for team in teams]
    rows += [(team, "skipped") for team in skipped]
    return pd.DataFrame(sorted(rows), columns=["method", "status"])


def gather(
    methods: Sequence[str], runs: Sequence[str], paths: Sequence[str], numbers: Sequence[str] = ()
) -> pd.DataFrame:
    """The runs' tables as one. Text is held as categories, which saves most of the memory."""
    tables = [load_table(Path(path), numbers, text="category") for path in paths]
    owners = np.repeat(np.arange(len(methods), dtype=np.int16), [len(table) for table in tables])
    keys = {"method": methods, "run": runs} if any(runs) else {"method": methods}
    columns = {name: pd.Categorical(each)[owners] for name, each in keys.items()}
    for name in list(tables[0]):
        parts = [table.pop(name) for table in tables]
        filled = [part for part in parts if len(part)] or parts  # no rows, so no type of category
        columns[name] = np.concatenate(parts) if name in numbers else union_categoricals(filled)
    return pd.DataFrame(columns, copy=False)


def load_truth(path: Path) -> pd.DataFrame:
    return load_table(path, numbers=["value", "size", "total", "diagonal"])


def why_not_comparable(name: str, task: AnyTask, findings: pd.DataFrame, made_up: bool) -> str:
    """Why the results cannot be set against the published ones, or nothing if they can."""
    if made_up:
        return "The data is made up."
    if is_partial(findings, name) and (task.counts or task.published):
        return "This is a partial or altered copy of the data set."
    return task.published.differs if task.published else "No published results are on record."


def annotate(leaderboard: pd.DataFrame, task: AnyTask, reason: str) -> pd.DataFrame:
    """Add what a reader of the bare table would otherwise get wrong."""
    if isinstance(task, Classification) and len(task.classes) == 2:
        leaderboard = leaderboard.assign(positive_class=task.classes[1])
    note = f"Cannot be set against published results. {reason}" if reason else ""
    return leaderboard.assign(comparable=not reason, note=note)
