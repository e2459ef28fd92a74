"""Ranking one task of a benchmark, with the notes that must travel with its leaderboard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from medpodium.audit.findings import is_partial
from medpodium.config.tasks import AnyTask, Classification
from medpodium.io.tables import load_table


def gather(
    methods: Sequence[str], paths: Sequence[str], numbers: Sequence[str] = ()
) -> pd.DataFrame:
    """The methods' tables as one. Text is held as categories, which saves most of the memory."""
    tables = [load_table(Path(path), numbers, text="category") for path in paths]
    owners = np.repeat(np.arange(len(methods), dtype=np.int16), [len(table) for table in tables])
    columns = {"method": pd.Categorical.from_codes(owners, methods)}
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
