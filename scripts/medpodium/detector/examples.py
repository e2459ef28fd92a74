"""The frames that a table of boxes points at, as examples to train on."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.detector.boxes import EDGES
from medpodium.detector.network import fitted
from medpodium.detector.training import Example
from medpodium.io.errors import InputError
from medpodium.io.folders import PICTURE_SUFFIXES
from medpodium.io.images import read_picture
from medpodium.io.video import Frame, spread, through_clip

FRAMES_A_CLIP = 4  # for a box that holds for a whole clip
_OVERHANG = 0.02  # of the frame: as far as a drawn box may slip over its edge


def read_examples(file: Path, rows: pd.DataFrame, size: int, table: Path) -> list[Example]:
    """The examples of one picture or clip, whose `rows` are those of `table` by line."""
    pick = partial(_pick, rows, size, table)
    if file.name.lower().endswith(PICTURE_SUFFIXES):
        examples, count = pick(1, iter([partial(read_picture, file, colour=True)]))
    else:
        examples, count = through_clip(file, pick)
    for line in rows.index[rows["frame"] >= count]:
        raise InputError(f"{table}: line {line}: {file.name} has only frames 0 to {count - 1:,}")
    return examples


def _pick(
    rows: pd.DataFrame, size: int, table: Path, count: int, frames: Iterator[Frame]
) -> tuple[list[Example], int]:
    whole, numbered = rows.index[rows["frame"].isna()], rows["frame"].dropna()
    lines = {number: line for line in whole for number in spread(count, FRAMES_A_CLIP)}
    lines |= dict(zip(numbered, numbered.index, strict=True))  # a frame's own box goes first
    examples = [
        _example(frame(), rows.loc[lines[number]], size, table)
        for number, frame in enumerate(frames)
        if number in lines
    ]
    return examples, count


def _example(rgb: np.ndarray, row: pd.Series, size: int, table: Path) -> Example:
    small, factors = fitted(rgb, size)
    box, limits = row[EDGES].to_numpy(float), np.tile(rgb.shape[1::-1], 2)
    if np.isnan(box).all():
        return Example(small, None)
    within = box.clip(0, limits)
    if (np.abs(box - within) > _OVERHANG * limits).any() or (within[2:] <= within[:2]).any():
        frame = f"{limits[0]} wide and {limits[1]} high"
        raise InputError(f"{table}: line {row.name}: the box leaves the frame, which is {frame}")
    return Example(small, within * factors)
