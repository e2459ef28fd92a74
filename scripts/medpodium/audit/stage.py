"""From the inventory to the cases that a run uses, and what was found on the way."""

from itertools import islice

import pandas as pd

from medpodium.audit import completeness, given_folds, leaks
from medpodium.audit.findings import Finding, tabulate
from medpodium.audit.folds import deal, strata_of
from medpodium.audit.relatives import join_groups, pictures_of
from medpodium.config.base import Settings
from medpodium.config.definition import Evaluation
from medpodium.config.tasks import AnyTask, Task
from medpodium.data.table import COLUMNS, DIGESTS, SCORED_SPLITS
from medpodium.io.errors import InputError
from medpodium.io.nnunet import KEPT_FROM

_DECIDED = ["group", "split", "fold", "used", "reason"]


class Splitting(Settings):
    """The part of a run's settings that the audit depends on."""

    evaluation: Evaluation
    folds: int
    test_share: float
    seed: int
    tasks: dict[str, Task]


def audit(
    inventory: pd.DataFrame, copies: pd.DataFrame, skipped: pd.DataFrame, splitting: Splitting
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `cases.csv` and `audit.csv`, given the two tables of the search for copies."""
    inventory = inventory.sort_values(["task", "case", "split"], ignore_index=True)
    cases, has_folds = _with_relatives(inventory, copies, skipped), KEPT_FROM in inventory
    cases = given_folds.adopt(cases, inventory) if has_folds else _with_splits(cases, splitting)
    audited, findings = [], []
    for name, task in sorted(splitting.tasks.items()):
        listed = cases[cases["task"] == name]
        own, found = _audit_task(listed, name, task, splitting)
        audited.append(own)
        findings += [
            *found,
            *completeness.missing_files(own, name),
            *completeness.unfit_images(own, name, skipped),
            *completeness.shared_names(own, name),
            *completeness.wrong_counts(listed, name, task, splitting.evaluation),
        ]
        if splitting.evaluation == "test_set":  # drawn splits are the same in all tasks
            findings += leaks.cross_task(cases, name)
        if has_folds:
            findings += given_folds.findings(own, name)
    decided = pd.concat(audited)[_DECIDED + [KEPT_FROM] * has_folds]
    table = decided.join(inventory.drop(columns=decided.columns, errors="ignore"))
    further = [column for column in table if column not in COLUMNS + DIGESTS]
    return table[COLUMNS + further + DIGESTS], tabulate(findings)


def _with_relatives(
    inventory: pd.DataFrame, copies: pd.DataFrame, skipped: pd.DataFrame
) -> pd.DataFrame:
    """The rows to work on. Users' own columns stay behind, as they may have any name."""
    pictures = pictures_of(inventory, copies, skipped)
    return inventory[["task", "case", "split", "image", "truth", *DIGESTS]].assign(
        patient=inventory["group"],
        picture=pictures,
        group=join_groups(inventory, pictures),
        label=strata_of(inventory),
        reason=completeness.lacks_a_file(inventory).map({True: "missing_file", False: ""}),
        fold="",
    )


def _with_splits(cases: pd.DataFrame, splitting: Splitting) -> pd.DataFrame:
    """Draw the folds or the test set, once for all tasks, unless the data brings its own."""
    if splitting.evaluation == "test_set":
        return cases
    present = cases[cases["reason"] == ""]
    holdout = splitting.evaluation == "holdout"
    shares = [1 - splitting.test_share, splitting.test_share] if holdout else [1] * splitting.folds
    parts = deal(present["group"], present["label"], shares, splitting.seed)
    if holdout:
        is_test = cases["group"].isin(present["group"][parts == 1])
        return cases.assign(split=is_test.map({True: "test", False: "train"}))
    return cases.assign(split="cv", fold=parts.astype(str).reindex(cases.index, fill_value=""))


def _audit_task(
    listed: pd.DataFrame, name: str, task: AnyTask, splitting: Splitting
) -> tuple[pd.DataFrame, list[Finding]]:
    if (listed["split"] == "").any():
        raise InputError(f"Task '{name}' has no official test set, so choose another 'evaluation'.")
    cases, relisted = leaks.drop_relisted(listed, name, task)
    is_leak = leaks.leaked(cases) & (cases["reason"] == "")
    reason = cases["reason"].mask(is_leak, "leak")
    cases = cases.assign(reason=reason, used=reason == "")
    _require_scored(cases, name, splitting)
    folds = splitting.folds if splitting.evaluation == "cross_validation" else 0
    return cases, [
        *relisted,
        *leaks.shared_patients(cases, name),
        *leaks.duplicates(cases, name),
        *completeness.thin_sides(cases, name, task, folds),
    ]


def _require_scored(cases: pd.DataFrame, name: str, splitting: Splitting) -> None:
    if (cases["used"] & cases["split"].isin(SCORED_SPLITS)).any():
        return
    cause = "none is listed for testing"
    for finding in islice(completeness.missing_files(cases, name), 1):
        example = finding.detail.removesuffix(".")
        cause = f"none is listed for scoring with all its files. {example}"
    if splitting.evaluation == "holdout" and cases["used"].any():
        cause = f"a 'test_share' of {splitting.test_share} holds none of its patients"
    raise InputError(f"Task '{name}' has no case to score: {cause}.")
