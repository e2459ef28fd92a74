"""Whether the data is all there: files, official counts, and every class on every side."""

from collections.abc import Iterator

import pandas as pd

from medpodium.audit.findings import Finding
from medpodium.config.tasks import AnyTask, Classification
from medpodium.io.digests import ABSENT


def missing_files(cases: pd.DataFrame, name: str) -> tuple[pd.Series, list[Finding]]:
    """Which of one task's cases lack a file. With no image at all, labels alone are enough."""
    lacks = {kind: cases[f"{kind}_digest"] == ABSENT for kind in ("image", "truth")}
    findings = []
    if lacks["image"].all():
        del lacks["image"]
        detail = "There are labels but no images, so content was not checked."
        findings.append(Finding("content_not_checked", "info", name, "", "", detail))
    for kind, lacking in lacks.items():
        for case, path in zip(cases["case"][lacking], cases[kind][lacking], strict=True):
            detail = f"{path or 'Its image'} is missing, so the case is left out for every method."
            findings.append(Finding("missing_file", "warning", name, case, "", detail))
    return pd.concat(lacks.values(), axis="columns").any(axis="columns"), findings


def wrong_counts(cases: pd.DataFrame, name: str, task: AnyTask) -> Iterator[Finding]:
    """Compare the cases that are present with the official numbers."""
    for split, official in task.counts.items():
        side = cases if split == "all" else cases[cases["split"] == split]
        if isinstance(official, int):
            found, expected = f"{len(side):,}", f"{official:,}"
        else:
            sizes = [(side["truth"] == str(number)).sum() for number in range(len(official))]
            found, expected = (" + ".join(f"{n:,}" for n in each) for each in (sizes, official))
        if found != expected:
            where = "The data" if split == "all" else f"The {split} set"
            detail = (
                f"{where} has {found} cases, and the official one {expected}. "
                "Results cannot be set against the published ones."
            )
            yield Finding("count", "warning", name, "", "", detail)


def absent_classes(cases: pd.DataFrame, name: str, task: AnyTask) -> Iterator[Finding]:
    """Find the splits and folds that lack a class."""
    if not isinstance(task, Classification):
        return
    for (split, fold), side in cases.groupby(["split", "fold"]):
        present = set(side["truth"])
        for number, label in enumerate(task.classes):
            if str(number) not in present:
                where = f"Fold {fold}" if fold else f"The {split} set"
                yield Finding("class_absent", "warning", name, "", "", f"{where} has no '{label}'.")
