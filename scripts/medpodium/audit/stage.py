"""From the inventory to the cases that a run uses, and what was found on the way."""

import pandas as pd

from medpodium.audit import completeness, leaks
from medpodium.audit.findings import Finding, tabulate
from medpodium.audit.folds import deal, strata_of
from medpodium.config.base import Settings
from medpodium.config.definition import Evaluation
from medpodium.config.tasks import AnyTask, Task
from medpodium.data.table import COLUMNS, DIGESTS, SCORED_SPLITS
from medpodium.io.errors import InputError


class Splitting(Settings):
    """The part of a run's settings that the audit depends on."""

    evaluation: Evaluation
    folds: int
    test_share: float
    seed: int
    tasks: dict[str, Task]


def audit(inventory: pd.DataFrame, splitting: Splitting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `cases.csv` and `audit.csv`."""
    copies = leaks.find_copies(inventory)
    cases = inventory.assign(group=leaks.join_groups(inventory, copies), fold="", reason="")
    findings: list[Finding] = []
    for name, own in cases.groupby("task"):
        lacking, found = completeness.missing_files(own, name)
        cases.loc[lacking.index[lacking], "reason"] = "missing_file"
        findings += found if name in splitting.tasks else []
    cases = _with_splits(cases, splitting)
    audited = []
    for name, task in sorted(splitting.tasks.items()):
        own, found = _audit_task(cases[cases["task"] == name], name, task, copies)
        audited.append(own)
        findings += found
    cases = pd.concat(audited).assign(used=lambda table: table["reason"] == "")
    further = [column for column in cases if column not in COLUMNS + DIGESTS]
    return cases[COLUMNS + further + DIGESTS], tabulate(findings)


def _with_splits(cases: pd.DataFrame, splitting: Splitting) -> pd.DataFrame:
    """Draw the folds or the test set, once for all tasks, unless the data brings its own."""
    if splitting.evaluation == "test_set":
        return cases
    present = cases[cases["reason"] == ""]
    holdout = splitting.evaluation == "holdout"
    shares = [1 - splitting.test_share, splitting.test_share] if holdout else [1] * splitting.folds
    parts = deal(present["group"], strata_of(present), shares, splitting.seed)
    if holdout:
        is_test = parts.reindex(cases.index) == 1
        return cases.assign(split=is_test.map({True: "test", False: "train"}))
    return cases.assign(split="cv", fold=parts.astype(str).reindex(cases.index, fill_value=""))


def _audit_task(
    cases: pd.DataFrame, name: str, task: AnyTask, copies: pd.DataFrame
) -> tuple[pd.DataFrame, list[Finding]]:
    if (cases["split"] == "").any():
        raise InputError(f"Task '{name}' has no official test set, so choose another 'evaluation'.")
    findings = list(completeness.wrong_counts(cases[cases["reason"] == ""], name, task))
    cases, relisted = leaks.drop_relisted(cases, name, task)
    present = cases[cases["reason"] == ""]
    if not present["split"].isin(SCORED_SPLITS).any():
        raise InputError(f"Task '{name}' has no case to score: none is listed with all its files.")
    leaked = leaks.leaked(present)
    findings += [
        *relisted,
        *leaks.shared_patients(present, name, copies),
        *leaks.duplicates(present, name, task, copies),
        *completeness.absent_classes(present[~leaked], name, task),
    ]
    is_leak = leaked.reindex(cases.index, fill_value=False)
    return cases.assign(reason=cases["reason"].mask(is_leak, "leak")), findings
