"""Model inputs from ultrasound clips, by ERDES's recipe.

The recipe takes the plain mean of red, green and blue, pads to a square, and resizes once,
trilinearly and without antialiasing. That reads at most two rows and columns for each one of the
output, so only those are turned into floats, frame by frame.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medpodium.io.video import read_frames
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window


class _Taps(NamedTuple):
    """For each output position along an axis, its two source positions and their weights."""

    at: np.ndarray
    weight: np.ndarray


def prepare_clip(path: Path, size: Sequence[int]) -> Prepared:
    frames = read_frames(path)
    first = next(frames)
    shape = first.shape[:2]
    window = Window.square_around(shape, (0, 0), shape, (1, 1))
    rows, columns = (
        _taps(window.shape[axis], size[axis + 1], window.start[axis], shape[axis])
        for axis in (0, 1)
    )
    small = [_shrink(frame, rows, columns) for frame in chain([first], frames)]
    times = _taps(len(small), size[0], 0, len(small))
    clip = [
        small[before] * early + small[after] * late
        for before, after, early, late in zip(*times.at, *times.weight, strict=True)
    ]
    return Prepared(np.stack(clip)[None], Crop.whole(window))


def _taps(padded: int, length: int, start: int, source: int) -> _Taps:
    """Linear interpolation between pixel centres. Padding, which is zero, gets no weight."""
    position = ((np.arange(length) + 0.5) * padded / length - 0.5).clip(0, padded - 1)
    low = position.astype(int)
    at = np.stack([low, np.minimum(low + 1, padded - 1)]) + start
    weight = np.stack([1 - (position - low), position - low]) * ((at >= 0) & (at < source))
    return _Taps(at.clip(0, source - 1), weight.astype(np.float32))


def _shrink(rgb: np.ndarray, rows: _Taps, columns: _Taps) -> np.ndarray:
    read = rgb.take(rows.at, axis=0).take(columns.at, axis=2)  # tap, row, tap, column, colour
    total = read[..., 0].astype(np.float32) + read[..., 1] + read[..., 2]
    across = (total * columns.weight).sum(axis=2)
    return (across * rows.weight[..., None]).sum(axis=0) / np.float32(3 * 255)
