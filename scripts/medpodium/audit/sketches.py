"""Small grey versions of pictures, clips and volumes, which are all that the search looks at.

A sketch is uint8, stretched to the full range. Its first axis holds views (one, or the stretches of
a clip), and the other two or three are those of space.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from medpodium.audit.likeness import along_axes
from medpodium.config.definition import Modality
from medpodium.io.errors import FileError
from medpodium.io.grids import Volume, upright
from medpodium.io.images import read_picture
from medpodium.io.video import Frame, through_clip
from medpodium.io.volumes import finite_floats, read_volume

_FLAT = 2  # grey levels of 255
_FAINTEST = 0.15  # of the way from a volume's background to its bright tissue
_STRAY = 0.005  # the share of the anatomy that its box may leave out on each side
_STRAY_MOTION = 0.03  # the same for a clip, where a clock or a cursor may move too
_LIVELY = 0.15  # of the motion of a clip's liveliest parts
_LEAST_MOVING = 0.01  # of a frame
_WORKING_SIDE = 256

Shape = tuple[int, ...]


def _picture(path: Path, shape: Shape) -> np.ndarray:
    small = _shrink(read_picture(path, colour=False), shape[1:])
    return small[None] * (np.ptp(small) > _FLAT)


def _clip(path: Path, shape: Shape) -> np.ndarray:
    """The mean frame of each stretch of the clip, which a few frames more or less hardly alter.

    Only the box round what moves is kept, since all of one scanner's clips share the rest.
    """
    means, motion = through_clip(path, partial(_stretches, shape[0]))
    motion = cv2.morphologyEx(motion, cv2.MORPH_OPEN, np.ones((3, 3)))  # text and traces are thin
    # A soft cut, so that the box of an altered copy moves little.
    moving = (motion / max(_LIVELY * np.percentile(motion, 99), 1) - 0.5).clip(0, 1)
    is_frozen = moving.mean() < _LEAST_MOVING
    means = _boxed(means, np.ones_like(moving) if is_frozen else moving, _STRAY_MOTION, shape)
    return means * (np.ptp(means, axis=(1, 2)).max() > _FLAT)


def _stretches(views: int, count: int, frames: Iterator[Frame]) -> tuple[np.ndarray, np.ndarray]:
    """The grey mean of each stretch, and each pixel's standard deviation over the whole clip."""
    times = (np.arange(count) + 0.5) / count * views
    weights = np.exp(-2 * (times - np.arange(0.5, views)[:, None]) ** 2)
    weights = np.vstack([weights / weights.sum(axis=1, keepdims=True), np.full(count, 1 / count)])
    means = squares = np.zeros(1, np.float32)
    for shares, frame in zip(weights.T.astype(np.float32), frames, strict=False):
        grey = cv2.cvtColor(frame(), cv2.COLOR_RGB2GRAY)
        size = np.minimum(grey.shape[::-1], _WORKING_SIDE)
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        means = means + shares[:, None, None] * grey
        squares = squares + shares[-1] * grey**2
    return means[:-1], np.sqrt((squares - means[-1] ** 2).clip(0))


def _volume(path: Path, shape: Shape) -> np.ndarray:
    """The box round the anatomy, which in a scan of a fetus is a small part of the grid."""
    values = finite_floats(_oriented(read_volume(path), path))
    darker = values[values < values.max()]
    if not darker.size:
        return np.zeros(shape)
    background = np.percentile(darker, 10, overwrite_input=True)
    bright = np.percentile(values[values > background], 99)
    anatomy = values > background + _FAINTEST * (bright - background)
    return _boxed(values.clip(background, bright)[None], anatomy, _STRAY, shape)


def _boxed(views: np.ndarray, mass: np.ndarray, stray: float, shape: Shape) -> np.ndarray:
    """The views within the box that leaves out `stray` of the mass on each side, at `shape`."""
    weights = []
    for axis, side in enumerate(shape[1:]):
        filled = np.cumsum([0, *mass.sum(axis=tuple(set(range(mass.ndim)) - {axis}))])
        ends = np.interp([stray, 1 - stray], filled / filled[-1], np.arange(len(filled)))
        weights.append(_averaging(ends, len(filled) - 1, side))
    return along_axes(views[None], weights)[0]


def _oriented(volume: Volume, path: Path) -> np.ndarray:
    """The voxels with their axes nearest to z, y and x. The search tries both senses of each."""
    if volume.voxels.ndim != 3:
        raise FileError(path, f"has {volume.voxels.ndim} dimensions, where three are expected")
    order, _ = upright(volume.grid)
    return volume.voxels.transpose(order)


def _averaging(ends: np.ndarray, length: int, side: int) -> np.ndarray:
    """Weights that average `length` values into `side` cells, which lie between `ends`."""
    step = (ends[1] - ends[0]) / side
    centres = ends[0] + step * np.arange(0.5, side)
    weights = (1 - np.abs(np.arange(0.5, length) - centres[:, None]) / max(step, 1)).clip(0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _shrink(grey: np.ndarray, size: Shape) -> np.ndarray:
    # Averaging would enlarge a small picture into blocks, whose edges all small pictures share.
    way = cv2.INTER_AREA if min(grey.shape) >= size[0] else cv2.INTER_CUBIC
    return cv2.resize(grey.astype(np.float32), size, interpolation=way)


class Kind(NamedTuple):
    """How images of one modality are sketched and compared. docs/audit.md has the evidence."""

    read: Callable[[Path, Shape], np.ndarray]
    shape: Shape
    noise: float  # in grey levels of a sketch: fainter detail counts for less
    cut: float  # the likeness from which two images are copies

    def sketch(self, path: Path) -> np.ndarray:
        """The image's sketch, which is all zero for a blank one."""
        values = self.read(path, self.shape)
        span = float(np.ptp(values)) or 1
        return np.rint((values - values.min()) * (255 / span)).astype(np.uint8)


KINDS: dict[Modality, Kind] = {
    "xray": Kind(_picture, (1, 96, 96), noise=0.25, cut=0.78),
    "photo": Kind(_picture, (1, 96, 96), noise=0.6, cut=0.9),
    "fundus": Kind(_picture, (1, 96, 96), noise=1.5, cut=0.94),
    "ultrasound": Kind(_clip, (3, 64, 64), noise=1.5, cut=0.85),
    "volume": Kind(_volume, (1, 48, 48, 48), noise=0.25, cut=0.96),
}
