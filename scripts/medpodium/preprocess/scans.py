"""Model inputs from MRI and other volumes: a cube round the anatomy, in one orientation."""

from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from medpodium.io.channels import read_channels
from medpodium.io.errors import FileError
from medpodium.io.grids import upright
from medpodium.io.volumes import finite_floats
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window, resize

_FAINTEST = 0.05  # of the way from the background to bright tissue
_MARGIN = 0.03  # of the anatomy's size, on each side
# CT has a unit, and so one scale for all scans. Soft tissue gets half of it.
_HOUNSFIELD, _CT_SHADES = (-1000, -200, 300, 1500), (0, 0.25, 0.75, 1)
_CT_BODY = -500


def prepare_volume(
    path: Path, size: Sequence[int], others: Sequence[Path] = (), names: Sequence[str] = ()
) -> Prepared:
    """Crop by the image alone, round what any channel shows. `others` are the further channels."""
    channels: list[tuple[np.ndarray, np.float32]] = []
    anatomy = np.zeros((), bool)
    for volume, name in zip(read_channels([path, *others]), chain(names, repeat("")), strict=False):
        grid = volume.grid
        if volume.voxels.ndim != 3:
            raise FileError(path, f"has {volume.voxels.ndim} dimensions, where three are expected")
        values = finite_floats(volume.voxels)
        shown, scale = _level_ct(values) if name.casefold() == "ct" else _level(values)
        anatomy = anatomy | shown if channels else shown
        channels.append((values, np.float32(scale)))
    found = bool(anatomy.any())
    start, stop = _bounds(anatomy) if found else ([0, 0, 0], list(grid.shape))
    window = Window.square_around(grid.shape, start, stop, grid.steps, *upright(grid))
    cubes = [resize(window.cut(values), size) * scale for values, scale in channels]
    return Prepared(np.stack(cubes).clip(0, 4), Crop(window, start, stop, found))


def _level(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Shift the background to 0. Give the anatomy, and the scale that makes its median 0.5."""
    values -= _background(values)
    signal = values[values > 0]
    if not signal.size:
        return values > 0, 1
    faintest = _FAINTEST * np.percentile(signal, 99, overwrite_input=True)
    median = np.median(signal[signal > faintest], overwrite_input=True)
    return values > faintest, 0.5 / float(median)


def _level_ct(values: np.ndarray) -> tuple[np.ndarray, float]:
    anatomy = values > _CT_BODY
    for plane in values:
        plane[:] = np.interp(plane, _HOUNSFIELD, _CT_SHADES)
    return anatomy, 1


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
