"""Model inputs from MRI and other volumes: a cube round the anatomy, in one orientation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medpodium.io.errors import FileError
from medpodium.io.grids import upright
from medpodium.io.volumes import read_volume
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window, resize

_FAINTEST = 0.05  # of the way from the background to bright tissue
_MARGIN = 0.03  # of the anatomy's size, on each side


def prepare_volume(path: Path, size: Sequence[int]) -> Prepared:
    """Crop by the image alone. The background becomes 0 and the median of the anatomy 0.5."""
    volume = read_volume(path)
    if volume.voxels.ndim != 3:
        raise FileError(path, f"has {volume.voxels.ndim} dimensions, where three are expected")
    values = np.nan_to_num(volume.voxels.astype(np.float32), copy=False, posinf=0, neginf=0)
    values -= _background(values)
    signal = values[values > 0]
    anatomy = values > (_FAINTEST * np.percentile(signal, 99) if signal.size else 0)
    found = bool(signal.size)
    start, stop = _bounds(anatomy) if found else ([0, 0, 0], list(values.shape))
    window = Window.square_around(
        values.shape, start, stop, volume.grid.steps, *upright(volume.grid)
    )
    scale = 0.5 / float(np.median(values[anatomy])) if found else 1
    cube = resize(window.cut(values), size) * np.float32(scale)
    return Prepared(cube.clip(0, 4)[None], Crop(window, start, stop, found))


def _background(values: np.ndarray) -> float:
    """The darker voxels of the six faces. It is 0 in most MRI, but -1 or -1000 elsewhere."""
    faces = [values.take([0, -1], axis).ravel() for axis in range(3)]
    return float(np.percentile(np.concatenate(faces), 25))


def _bounds(anatomy: np.ndarray) -> tuple[list[int], list[int]]:
    start, stop = [], []
    for axis, length in enumerate(anatomy.shape):
        filled = np.flatnonzero(anatomy.any(axis=tuple({0, 1, 2} - {axis})))
        margin = round(_MARGIN * float(filled[-1] - filled[0] + 1))
        start.append(max(int(filled[0]) - margin, 0))
        stop.append(min(int(filled[-1]) + 1 + margin, length))
    return start, stop
