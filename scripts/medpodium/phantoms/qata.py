"""Chest X-rays in the layout of QaTa-COV19."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from medpodium.phantoms.chest import draw_chest
from medpodium.phantoms.pictures import save_picture
from medpodium.phantoms.teams import TEAMS, spoil_masks, submit_probabilities, trace

_SHAPE = (224, 224)
_CHILD_SHAPE = (260, 340)


def write_qata(
    rng: np.random.Generator,
    data: Path,
    submissions: Path,
    covid: int = 60,
    train: int = 24,
    test: int = 24,
    group1: int = 60,
    each_group2: int = 4,
) -> None:
    """Write images, masks and submissions.

    The Train Set has `covid` images named by number and `train` named by patient.
    """
    root, masks = data / "QaTa-COV19", submissions / "segmentation"
    numbered = [f"covid_{n + 1}" for n in range(covid)]
    tested = list(_patient_names(rng, test, first=9000 + train))
    sets = {"Train Set": [*numbered, *_patient_names(rng, train, first=9000)], "Test Set": tested}
    labels = {}
    for name, cases in sets.items():
        folder = root / "QaTa-COV19-v2" / name
        for case in cases:
            image, mask = draw_chest(rng, _SHAPE, infected=True)
            save_picture(folder / "Images" / f"{case}.png", image)
            save_picture(folder / "Ground-truths" / f"mask_{case}.png", mask.astype(np.uint8) * 255)
            _submit_mask(rng, mask, masks, case)
            labels[case] = 1
    for path, shape in _controls(root / "Control_Group", group1, each_group2):
        save_picture(path, draw_chest(rng, shape, infected=False)[0])
        _submit_mask(rng, np.zeros(_SHAPE, bool), masks, path.stem)
        labels[path.stem] = 0

    # No case is scored under both `group1` and `v2`, so each gets its own pair of faults.
    for team in (team for team in TEAMS if team.faulty):
        for cases in (numbered, tested):
            spoil_masks(*(masks / team.name / f"{case}.png" for case in cases[:2]))
    submit_probabilities(rng, labels, submissions / "detection")


def _patient_names(rng: np.random.Generator, count: int, first: int) -> Iterator[str]:
    """Names for `count` images, of patients numbered from `first`. Some come back for more."""
    patient = first
    for image in range(count):
        yield f"sub-S{patient:05}_ses-E{2 * first + 2 * image:05}_run-1_bp-chest_vp-ap_dx"
        patient += int(rng.random() < 0.6)


def _controls(folder: Path, group1: int, each: int) -> Iterator[tuple[Path, tuple[int, int]]]:
    for n in range(1, group1 + 1):
        yield folder / "Control_Group_I" / f"normal_{n}.png", _SHAPE
    group2 = folder / "Control_Group_II"
    for n in range(1, each + 1):
        yield group2 / "CHESTXRAY-14/Train" / f"{980 + n:08}_000.png", _SHAPE
        yield group2 / "CHESTXRAY-14/Test" / f"{980 + each + n:08}_000.png", _SHAPE
        bacterial, viral = f"person{n}_bacteria_{2 * n}", f"person{each + n}_virus_{2 * n + 1}"
        yield group2 / "Pediatric_Bacterial_Pneumonia" / f"{bacterial}.jpeg", _CHILD_SHAPE
        yield group2 / "Pediatric_Viral_Pneumonia" / f"{viral}.jpeg", _CHILD_SHAPE


def _submit_mask(rng: np.random.Generator, mask: np.ndarray, folder: Path, case: str) -> None:
    for team in TEAMS:
        save_picture(folder / team.name / f"{case}.png", trace(rng, mask, team) * 255)
