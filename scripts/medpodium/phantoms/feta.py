"""Fetal brains in the layout of FeTA."""

from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.grids import Grid
from medpodium.io.volumes import write_volume
from medpodium.phantoms.brain import draw_brain
from medpodium.phantoms.teams import TEAMS, spoil_masks, submit_lengths, trace

# Which drawn axis each stored axis is, and whether it runs the same way. Most scans are RAS.
_Orientation = tuple[tuple[int, int, int], tuple[int, int, int]]
_RAS = ((0, 1, 2), (1, 1, 1))
_LPS = ((0, 1, 2), (-1, -1, 1))
_PIR = ((1, 2, 0), (-1, -1, 1))
_LIA = ((0, 2, 1), (-1, -1, 1))
_ORIENTATIONS = (_RAS, _RAS, _LPS, _RAS, _RAS, _PIR, _RAS, _RAS, _LIA)
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])


def write_feta(
    rng: np.random.Generator, data: Path, submissions: Path, subjects: int = 18, side: int = 64
) -> None:
    """Write scans of about `side` voxels each way, their truth, and submissions."""
    cases = [f"sub-{n + 1:03}" for n in range(subjects)]
    ages = rng.permutation(np.linspace(21, 34.5, subjects) + rng.uniform(0, 0.5, subjects)).round(1)
    pathological = rng.permutation(subjects) < subjects // 2
    masks, lengths = submissions / "segmentation", []
    for n, case in enumerate(cases):
        brain = draw_brain(rng, _shape(rng, side, n), ages[n], pathological[n])
        stored = brain.spacing_mm, _ORIENTATIONS[n % len(_ORIENTATIONS)]
        _save(data / f"{_stem(case)}_T2w.nii.gz", brain.image, *stored)
        _save(data / f"{_stem(case)}_dseg.nii.gz", brain.labels.astype(np.float32), *stored)
        for team in TEAMS:
            _save(_mask_path(masks / team.name, case), trace(rng, brain.labels, team), *stored)
        lengths.append(brain.lengths_mm)
    for team in (team for team in TEAMS if team.faulty):
        spoil_masks(*(_mask_path(masks / team.name, case) for case in cases[:2]))

    participants = {
        "Pathology": np.where(pathological, "Pathological", "Neurotypical"),
        "Gestational age": ages,
    }
    _save_tsv(data / "participants.tsv", pd.DataFrame(participants, cases), "participant_id")
    biometry = pd.DataFrame(lengths, cases)
    _save_tsv(data / "derivatives/biometry/biometry.tsv", _with_gaps(biometry.round(2)), "")
    submit_lengths(rng, biometry, submissions / "biometry")


def _shape(rng: np.random.Generator, side: int, number: int) -> tuple[int, ...]:
    """Every fourth scan has thick slices along one axis."""
    shape = [side] * 3
    if number % 4 == 3:
        shape[rng.integers(1, 3)] = side * 3 // 4
    return tuple(shape)


def _stem(case: str) -> str:
    return f"{case}/anat/{case}_rec-mial"


def _mask_path(team: Path, case: str) -> Path:
    return team / f"{_stem(case)}_T2w_dseg.nii.gz"


def _save(
    path: Path, voxels: np.ndarray, spacing_mm: tuple[float, ...], orientation: _Orientation
) -> None:
    """Store voxels in an orientation, under a header that leaves the head where it was."""
    axes, signs = orientation
    stored = np.flip(voxels.transpose(axes), tuple(np.flatnonzero(np.array(signs) < 0)))
    steps = np.take(spacing_mm, axes)
    direction = _RAS_TO_LPS[:, axes] * signs
    origin = -direction @ (steps * (np.array(stored.shape) - 1) / 2)
    # A grid's shape and spacing are in array order, with the file's first axis last.
    grid = Grid(stored.T.shape, tuple(steps[::-1]), tuple(origin), tuple(direction.ravel()))
    write_volume(path, stored.T, grid)


def _with_gaps(biometry: pd.DataFrame) -> pd.DataFrame:
    """As in the real table, some lengths were not measured, and the last subject has no row."""
    table = biometry.iloc[:-1].copy()
    for row in range(4, len(table), 4):
        table.iloc[row, row % table.shape[1]] = np.nan
    return table


def _save_tsv(path: Path, table: pd.DataFrame, first_header: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, sep="\t", index_label=first_header, lineterminator="\n")
