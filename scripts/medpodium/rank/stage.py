"""Ranking one task of a benchmark, with the notes that must travel with its leaderboard."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from medpodium.audit.findings import is_partial
from medpodium.config.tasks import AnyTask, Classification
from medpodium.io.tables import load_table


def gather(
    methods: Sequence[str], paths: Sequence[str], numbers: Sequence[str] = ()
) -> pd.DataFrame:
    """The methods' tables as one, with a first column `method`."""
    tables = {
        method: load_table(Path(path), numbers) for method, path in zip(methods, paths, strict=True)
    }
    return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)


def load_truth(path: Path) -> pd.DataFrame:
    return load_table(path, numbers=["value", "size", "total", "diagonal"])


def why_not_comparable(name: str, task: AnyTask, findings: pd.DataFrame, made_up: bool) -> str:
    """Why the results cannot be set against the published ones, or nothing if they can."""
    if made_up:
        return "The data is made up."
    if is_partial(findings, name):
        return "This is a partial or altered copy of the data set."
    return task.published.differs if task.published else "No published results are on record."


def annotate(leaderboard: pd.DataFrame, task: AnyTask, reason: str) -> pd.DataFrame:
    """Add what a reader of the bare table would otherwise get wrong."""
    if isinstance(task, Classification) and len(task.classes) == 2:
        leaderboard = leaderboard.assign(positive_class=task.classes[1])
    note = f"Cannot be set against published results. {reason}" if reason else ""
    return leaderboard.assign(comparable=not reason, note=note)
