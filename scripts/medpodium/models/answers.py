"""The folder in which a method that the pipeline runs hands in its predictions.

It holds a table or one mask a case, as anyone else's does. It may also hold the probabilities
behind the masks, the reason for each case that has no answer, and each case's time.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from isal import isal_zlib

from medpodium.config.method import BASELINE_TABLE, TIMES
from medpodium.config.tasks import Classification
from medpodium.io.bundles import SUFFIX, bundled, read_bundle
from medpodium.io.folders import whole_file
from medpodium.io.grids import Grid
from medpodium.io.masks import encode_mask
from medpodium.io.matching import case_key
from medpodium.io.tables import write_table
from medpodium.io.volumes import is_volume, read_grid
from medpodium.preprocess.window import Window

_CHANCES = f"chances/*{SUFFIX}"

Files = dict[str, bytes]  # one case's, by their path in the folder, with * for the case's name
Row = dict[str, str | int | float]  # a case's cells. A `label` that is an int counts from 0.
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


def mask_files(mask: np.ndarray, grid: Grid) -> Files:
    suffix, content = encode_mask(mask, grid)
    return {f"*{suffix}": content}


def segmentation_files(
    image: Path, chances: np.ndarray, window: Window, labels: Sequence[int]
) -> Files:
    """The mask on the image's grid, and the float32 `chances` of 0 and each of `labels`."""
    values = np.array([0, *sorted(labels)], np.min_scalar_type(max(labels)))
    mask, levels = window.paste(chances, values), np.rint(chances[1:] * 255).astype(np.uint8)
    peak = min(window.highest(chances[1:].sum(0)), 1.0)
    header = {"shape": levels.shape, "peak": peak, "window": vars(window)}
    packed = bundled(header, [isal_zlib.compress(levels.tobytes(), 1)])
    return mask_files(mask, grid_of(image, mask.shape)) | {_CHANCES: packed}


def save_files(folder: Path, case: str, files: Files) -> None:
    for pattern, content in files.items():
        with whole_file(_place(folder, pattern, case)) as draft:
            draft.write_bytes(content)


def load_chances(folder: Path, case: str) -> Chances | None:
    """None where a method gave a bare mask, or nothing."""
    path = _place(folder, _CHANCES, case)
    if not path.exists():
        return None
    header, (packed,) = read_bundle(path)
    levels = np.frombuffer(isal_zlib.decompress(packed), np.uint8).reshape(header["shape"])
    return Chances(levels, header["peak"], Window(**header["window"]))


def _place(folder: Path, pattern: str, case: str) -> Path:
    return folder / pattern.replace("*", case_key(case))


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
