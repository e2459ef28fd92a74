"""Model inputs from ultrasound clips, by ERDES's recipe.

The recipe takes the plain mean of red, green and blue, pads to a square, and resizes once,
trilinearly and without antialiasing. That reads at most two frames, rows and columns for each one
of the output. So only those are turned into floats, and each frame is added in as it decodes.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from medpodium.io.video import Frame, through_clip
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window

_SIDE_STEP = 16
_MEAN = np.full((1, 3), 1 / (3 * 255), np.float32)


class _Taps(NamedTuple):
    """For each output position along an axis, its two source positions and their weights."""

    at: np.ndarray
    weight: np.ndarray


def prepare_clip(
    path: Path, size: Sequence[int], box: Sequence[int] | None = None, found: bool = True
) -> Prepared:
    """The whole clip, or the `box` (x0, y0, x1, y1) of a raw one."""
    return through_clip(path, partial(_resample, size, box, found))


def _resample(
    size: Sequence[int], box: Sequence[int] | None, found: bool, count: int, frames: Iterator[Frame]
) -> Prepared:
    times = _taps(size[0], 0, count, 0, count)
    uses: dict[int, list[tuple[int, float]]] = {}
    for tap, place in zip(*times.weight.nonzero(), strict=True):
        uses.setdefault(int(times.at[tap, place]), []).append((place, times.weight[tap, place]))
    clip, crop = np.zeros(size, np.float32), None
    for number, frame in enumerate(frames):
        if crop is None:
            crop = _crop(frame().shape[:2], box, found)
            shrink = _shrinker(crop, size[1:])
        if number in uses:
            small = shrink(frame())
            for place, weight in uses[number]:
                clip[place] += weight * small
    assert crop  # a clip without frames has raised
    return Prepared(clip[None], crop)


def _crop(shape: Sequence[int], box: Sequence[int] | None, found: bool) -> Crop:
    """A box is padded to a side that divides by 16, as the released clips were."""
    if box is None:
        return Crop.whole(Window.square_around(shape, (0, 0), shape, (1, 1)), found)
    x0, y0, x1, y1 = box
    side = -(-max(x1 - x0, y1 - y0) // _SIDE_STEP) * _SIDE_STEP
    top, left = y0 - (side - (y1 - y0)) // 2, x0 - (side - (x1 - x0)) // 2
    return Crop(Window(shape, [top, left], [top + side, left + side], side), [y0, x0], [y1, x1])


def _taps(length: int, start: int, stop: int, first: int, end: int) -> _Taps:
    """Linear interpolation of `start` to `stop`. All but `first` to `end` is padding, and zero."""
    padded = stop - start
    position = ((np.arange(length) + 0.5) * padded / length - 0.5).clip(0, padded - 1)
    low = position.astype(int)
    at = np.stack([low, np.minimum(low + 1, padded - 1)]) + start
    weight = np.stack([1 - (position - low), position - low]) * ((at >= first) & (at < end))
    return _Taps(at.clip(first, end - 1), weight.astype(np.float32))


def _shrinker(crop: Crop, size: Sequence[int]) -> Callable[[np.ndarray], np.ndarray]:
    """The function from an RGB frame to its grey share of the output."""
    window = crop.window
    rows, columns = map(_taps, size, window.start, window.stop, crop.start, crop.stop)
    # Four pictures of the output's size, one below the other: each pixel's four neighbours.
    y, x = np.broadcast_arrays(rows.at[:, None, :, None], columns.at[None, :, None, :])
    places = np.stack([x, y], axis=-1).reshape(-1, size[1], 2).astype(np.int16)
    weights = rows.weight[:, None, :, None] * columns.weight[None, :, None, :]

    def shrink(rgb: np.ndarray) -> np.ndarray:
        read = cv2.remap(rgb, places, None, cv2.INTER_NEAREST)
        greys = cv2.transform(read.astype(np.float32), _MEAN).reshape(weights.shape)
        return np.einsum("rcyx,rcyx->yx", greys, weights)

    return shrink
