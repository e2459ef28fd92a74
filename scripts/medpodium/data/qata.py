"""QaTa-COV19: X-rays with infection masks, and two groups of controls without."""

import re
from pathlib import Path

import pandas as pd

from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.data import finding
from medpodium.data.table import BLANK_MASK
from medpodium.io.errors import FileError
from medpodium.io.folders import PICTURE_SUFFIXES

_CONTROLS = {"group1": "Control_Group_I", "group2": "Control_Group_II"}
_CONTROL_MASK = f"{BLANK_MASK}224x224"
# A patient starts the names from BIMCV, ChestX-ray14 and the paediatric sets.
_PATIENT = re.compile(r"(sub-S\d+|\d{8}|person\d+)_")


def read(root: Path, name: str, task: AnyTask, split: str) -> pd.DataFrame:
    v2 = finding.require(root, "Train Set", "Test Set")
    cases = _positives(root, v2 / "Train Set")
    if split in _CONTROLS:
        first_release = cases[cases["case"].str.fullmatch(r"covid_\d+")]
        return _described(pd.concat([first_release, _controls(root, _CONTROLS[split])]), task)
    test = _positives(root, v2 / "Test Set")
    return _described(pd.concat([cases.assign(split="train"), test.assign(split="test")]), task)


def read_private(root: Path, name: str, task: AnyTask, split: str) -> pd.DataFrame:
    """An organiser's test set: all of its Test Set, and the controls if the split has any."""
    cases = _positives(root, finding.require(root, "Test Set") / "Test Set")
    if cases.empty:
        raise FileError(root, "has no image in 'Test Set/Images'")
    controls = [_controls(root, _CONTROLS[split])] if split in _CONTROLS else []
    return _described(pd.concat([cases, *controls]), task)


def _described(cases: pd.DataFrame, task: AnyTask) -> pd.DataFrame:
    if not isinstance(task, Segmentation):
        cases["truth"] = (cases["truth"] != _CONTROL_MASK).astype(int).astype(str)
    patients = [
        found[1] if (found := _PATIENT.match(case)) else "" for case in cases["case"].tolist()
    ]
    return cases.assign(group=patients)


def _positives(root: Path, folder: Path) -> pd.DataFrame:
    images = finding.by_case(root, finding.files_in(root, folder / "Images", PICTURE_SUFFIXES))
    mask_files = finding.files_in(root, folder / "Ground-truths", PICTURE_SUFFIXES)
    masks = finding.by_case(root, mask_files, prefix="mask_")
    place = folder.relative_to(root)
    rows = [
        (
            case,
            images.get(case) or f"{place}/Images/{case}.png",
            masks.get(case) or f"{place}/Ground-truths/mask_{case}.png",
        )
        for case in sorted(images.keys() | masks.keys())
    ]
    return pd.DataFrame(rows, columns=["case", "image", "truth"], dtype=str)


def _controls(root: Path, name: str) -> pd.DataFrame:
    parent = finding.find(root, name)
    if parent is None:
        raise FileError(root, f"has no '{name}'. To run without controls, set 'split: v2'.")
    images = finding.by_case(root, finding.files_in(root, parent / name, PICTURE_SUFFIXES))
    cases = pd.DataFrame(images.items(), columns=["case", "image"], dtype=str)
    return cases.assign(truth=_CONTROL_MASK)
