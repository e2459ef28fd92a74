"""The rows of `audit.csv`. A finding never stops a run."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import pandas as pd

Severity = Literal["error", "warning", "info"]
PARTIAL = {"count", "missing_file"}  # the checks that show a data set not to be the official one
_ORDER = {"error": 0, "warning": 1, "info": 2}


class Finding(NamedTuple):
    check: str
    severity: Severity
    task: str
    case: str
    other_case: str
    detail: str


def tabulate(findings: Iterable[Finding]) -> pd.DataFrame:
    """The findings as a table, the gravest first."""
    ordered = sorted(findings, key=lambda finding: (_ORDER[finding.severity], finding))
    return pd.DataFrame(ordered, columns=Finding._fields, dtype=str)


def is_partial(findings: pd.DataFrame, task: str) -> bool:
    """Whether the task's cases are not those of the official data set."""
    return bool(findings["check"][findings["task"] == task].isin(PARTIAL).any())
