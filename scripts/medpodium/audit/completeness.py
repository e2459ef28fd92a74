"""Whether the data is all there: files, official counts, and every class on every side."""

from collections.abc import Iterator

import pandas as pd

from medpodium.audit.findings import Finding, Severity
from medpodium.config.definition import Evaluation
from medpodium.config.tasks import AnyTask, Classification
from medpodium.data.table import RENAMED
from medpodium.io.digests import ABSENT, UNREADABLE

_FAULTS: dict[str, tuple[Severity, str]] = {
    "unreadable_image": ("warning", "{image} was not searched for copies, since it {cause}."),
    "blank_image": ("warning", "{image} is blank."),
    "plain_image": ("info", "{image} has so little detail that only identical files match it."),
}


def lacks_a_file(cases: pd.DataFrame) -> pd.Series:
    """Which cases cannot be used. In a task with no image at all, labels alone are enough."""
    no_image = cases["image_digest"] == ABSENT
    labels_only = no_image.groupby(cases["task"]).transform("all")
    return (no_image & ~labels_only) | (cases["truth_digest"] == ABSENT)


def missing_files(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """Name each file that one task's cases lack."""
    lacking, kinds = cases[cases["reason"] == "missing_file"], ["image", "truth"]
    if (cases["image_digest"][cases["used"]] == ABSENT).any():
        kinds.remove("image")
        example = cases["image"].max()
        detail = "There are labels but no images, so content was not checked."
        detail += f" For one, {example} does not exist." if example else ""
        yield Finding("content_not_checked", "info", name, "", "", detail)
    for kind in kinds:
        for case, path in lacking.loc[lacking[f"{kind}_digest"] == ABSENT, ["case", kind]].values:
            detail = f"{path or 'Its image'} is missing, so the case is left out for every method."
            yield Finding("missing_file", "warning", name, case, "", detail)


def unfit_images(cases: pd.DataFrame, name: str, skipped: pd.DataFrame) -> Iterator[Finding]:
    """Name each image that the search for copies had to pass over. Its case stays."""
    faults = {row.image_digest: (row.fault, row.cause) for row in skipped.itertuples()}
    faults[UNREADABLE] = ("unreadable_image", "cannot be opened")
    for row in cases[cases["image_digest"].isin(list(faults))].itertuples():
        fault, cause = faults[row.image_digest]
        severity, wording = _FAULTS[fault]
        detail = wording.format(image=row.image, cause=cause.rstrip("."))
        yield Finding(fault, severity, name, row.case, "", detail)


def shared_names(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """Name each case that gave up its name to one of a test set that is named apart."""
    tested = cases["split"] == "test"
    for case in cases["case"][cases["case"].str.endswith(RENAMED) & ~tested]:
        detail = (
            "The test set has a case of the same name. The two count as different cases, "
            "unless their images or their patients are the same."
        )
        yield Finding("shared_name", "info", name, case, "", detail)


def wrong_counts(
    cases: pd.DataFrame, name: str, task: AnyTask, evaluation: Evaluation
) -> Iterator[Finding]:
    """Compare the cases that are present with the official numbers."""
    if evaluation != "test_set" and "test" in task.counts:
        causes = ["The official splits are set aside for newly drawn ones."]
    else:
        causes = list(_differences(cases[cases["reason"] == ""], task))
    for cause in causes:
        detail = f"{cause} Results cannot be set against the published ones."
        yield Finding("count", "warning", name, "", "", detail)


def _differences(cases: pd.DataFrame, task: AnyTask) -> Iterator[str]:
    for split, official in task.counts.items():
        side = cases if split == "all" else cases[cases["split"] == split]
        side = side.drop_duplicates("case")
        if isinstance(official, int):
            found, expected = f"{len(side):,}", f"{official:,}"
        else:
            sizes = [(side["truth"] == str(number)).sum() for number in range(len(official))]
            found, expected = (" + ".join(f"{n:,}" for n in each) for each in (sizes, official))
        if found != expected:
            where = "The data" if split == "all" else f"The {split} set"
            yield f"{where} has {found} cases, and the official one {expected}."


def thin_sides(cases: pd.DataFrame, name: str, task: AnyTask, folds: int) -> Iterator[Finding]:
    """Find the folds, or without any the splits, that are left with no case or lack a class."""
    used = cases[cases["used"]]
    if folds:
        sides = {f"Fold {n}": used["fold"] == str(n) for n in range(folds)}
    else:
        sides = {f"The {split} set": used["split"] == split for split in cases["split"].unique()}
    classes = task.classes if isinstance(task, Classification) else []
    for where, within in sides.items():
        present = set(used["truth"][within])
        if not present:
            yield Finding("empty_side", "warning", name, "", "", f"{where} has no case to use.")
            continue
        for number, label in enumerate(classes):
            if str(number) not in present:
                yield Finding("class_absent", "warning", name, "", "", f"{where} has no '{label}'.")
