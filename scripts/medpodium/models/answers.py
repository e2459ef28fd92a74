"""The folder in which a method that the pipeline runs hands in its predictions.

It holds a table or one mask a case, as anyone else's does. It may also hold the probabilities
behind the masks, the reason for each case that has no answer, and each case's time.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from medpodium.config.method import BASELINE_TABLE
from medpodium.config.tasks import Classification
from medpodium.io.folders import whole_file
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.matching import case_key
from medpodium.io.tables import write_table
from medpodium.io.volumes import is_volume, read_grid
from medpodium.preprocess.window import Window

TIMES = "times.csv"
Chance = TypeVar("Chance")


class Chances(NamedTuple):
    """A case's probabilities at the model's size."""

    levels: np.ndarray  # for each label but the background, in 255ths
    peak: float  # the highest chance, exactly, that a pixel of the source is no background
    window: Window

    def on_source(self, number: int) -> np.ndarray:
        """The map of a task's `number`th label on the source's grid. The background is 0."""
        if number:
            return self.window.spread(self.levels[number - 1] / np.float32(255))
        return self.window.spread(1 - self.levels.sum(0, np.float32) / 255, outside=1)


def grid_of(image: Path, shape: Sequence[int]) -> Grid:
    return read_grid(image) if is_volume(image) else Grid(tuple(shape))


def save_mask(folder: Path, case: str, mask: np.ndarray, grid: Grid) -> None:
    suffix = ".png" if grid.spacing_mm is None else ".nii.gz"
    write_mask(folder / f"{case_key(case)}{suffix}", mask, grid)


def save_segmentation(
    folder: Path, case: str, image: Path, chances: np.ndarray, window: Window, labels: Sequence[int]
) -> None:
    """Write the mask on the image's grid, and the float32 `chances` of 0 and each of `labels`."""
    mask = np.array([0, *sorted(labels)], np.uint16)[window.paste(chances)]
    save_mask(folder, case, mask, grid_of(image, mask.shape))
    with whole_file(_chances_file(folder, case)) as draft:
        np.savez_compressed(
            draft,
            levels=np.rint(chances[1:] * 255).astype(np.uint8),
            peak=window.spread(chances[1:].sum(0)).max().clip(0, 1),
            window=json.dumps(asdict(window)).encode(),
        )


def load_chances(folder: Path, case: str) -> Chances | None:
    """None where a method gave a bare mask, or nothing."""
    path = _chances_file(folder, case)
    if not path.exists():
        return None
    with np.load(path) as stored:
        window = Window(**json.loads(stored["window"].item()))
        return Chances(stored["levels"], float(stored["peak"]), window)


def _chances_file(folder: Path, case: str) -> Path:
    return folder / "chances" / f"{case_key(case)}.npz"


def class_row(task: Classification, chances: Sequence[Chance]) -> dict[str, Chance]:
    """The cells of a case, or the columns of all, from the probability of each class."""
    if len(task.classes) == 2:
        return {"probability": chances[1]}
    return {f"probability_{name}": p for name, p in zip(task.classes, chances, strict=True)}


def save_table(folder: Path, rows: pd.DataFrame) -> None:
    """Write a table that is indexed by case."""
    table = rows.sort_index().rename_axis("case").reset_index()
    write_table(table, folder / BASELINE_TABLE, exact=True)


def save_times(folder: Path, seconds: Mapping[str, float]) -> None:
    write_table(pd.DataFrame(sorted(seconds.items()), columns=["case", "seconds"]), folder / TIMES)
