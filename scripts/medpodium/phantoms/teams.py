"""Three made-up teams, whose answers are the truth spoilt by a known amount."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from medpodium.io.tables import write_table
from medpodium.phantoms.paint import clouds


@dataclass(frozen=True)
class Team:
    """How far off a team is. A `faulty` one also leaves a case out and garbles another."""

    name: str
    wrong_share: float
    outline_error: float  # as a share of the image's side
    length_error: float  # as a share of the length
    faulty: bool = False


TEAMS = (
    Team("careful", 0.07, 0.008, 0.04),
    Team("hasty", 0.28, 0.022, 0.13),
    Team("broken", 0.08, 0.009, 0.045, faulty=True),
)


def submit_probabilities(rng: np.random.Generator, labels: Mapping[str, int], folder: Path) -> None:
    """Write each team's probability of label 1 for every case."""
    truth = np.array(list(labels.values()), bool)
    for team in TEAMS:
        wrong = rng.permutation(len(truth)) < max(1, round(team.wrong_share * len(truth)))
        # A team is less sure where it is wrong.
        margin = 0.01 + 0.48 * rng.beta(np.where(wrong, 1.5, 4), 2.5)
        probability = 0.5 + np.where(truth ^ wrong, margin, -margin)
        table = pd.DataFrame({"case": list(labels), "probability": probability.round(3)})
        _submit(table, team, folder)


def submit_lengths(rng: np.random.Generator, lengths_mm: pd.DataFrame, folder: Path) -> None:
    """Write each team's measurements, given the true ones with a row a case."""
    for team in TEAMS:
        measured = lengths_mm * rng.normal(1, team.length_error, lengths_mm.shape)
        _submit(measured.round(1).reset_index(names="case"), team, folder)


def _submit(table: pd.DataFrame, team: Team, folder: Path) -> None:
    if team.faulty:  # the first case is absent, and the second has a word for its first number
        table = table.iloc[1:].astype(object)
        table.iloc[0, 1] = "error"
    write_table(table, folder / f"{team.name}.csv")


def trace(rng: np.random.Generator, labels: np.ndarray, team: Team) -> np.ndarray:
    """A team's try at a label map: its outlines wander, and now and then it marks a stray patch."""
    places = np.indices(labels.shape, np.float32)
    if rng.random() < team.wrong_share / 2:
        centre = rng.uniform(0.3, 0.7, labels.ndim)
        squares = sum(
            (p / n - c) ** 2 for p, n, c in zip(places, labels.shape, centre, strict=True)
        )
        labels = np.where(squares < (4 * team.outline_error) ** 2, 1, labels)
    if labels.any():
        for along, side in zip(places, labels.shape, strict=True):
            along += team.outline_error * side * clouds(rng, labels.shape, 7)
        labels = ndimage.map_coordinates(labels.astype(np.uint8), places, order=0)
    return labels.astype(np.uint8)


def spoil_masks(missing: Path, cut_off: Path) -> None:
    """Break two of a faulty team's files, as an upload that stopped would."""
    missing.unlink()
    whole = cut_off.read_bytes()
    cut_off.write_bytes(whole[: len(whole) // 2])
