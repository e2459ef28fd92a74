"""Volumes in NIfTI, MetaImage and NRRD files.

SimpleITK is slow to import, and is imported only once a volume is at hand.
"""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from medpodium.io import nifti
from medpodium.io.errors import FileError
from medpodium.io.folders import VOLUME_SUFFIXES, whole_file
from medpodium.io.grids import Grid, Volume
from medpodium.io.integrity import check_body
from medpodium.io.labels import blocks_of
from medpodium.io.matching import require_utf8

MOST_VOXELS = 1 << 30  # 1024³, or a CT of 4,096 slices
_ENVIRONMENT_LOCK = threading.Lock()
_READERS = {
    ".nii.gz": "NiftiImageIO",
    ".nii": "NiftiImageIO",
    ".mha": "MetaImageIO",
    ".nrrd": "NrrdImageIO",
}


def is_volume(path: Path) -> bool:
    """Whether the file's name says that it is a volume."""
    return path.name.lower().endswith(VOLUME_SUFFIXES)


def read_grid(path: Path) -> Grid:
    """A volume's grid, from its header alone."""
    return _open(path)[1]


def read_volume(path: Path) -> Volume:
    """A volume with its values as stored, after any scaling that the header asks for."""
    grid, blocks = read_blocks(path)
    first = next(blocks)
    values, filled = np.empty(math.prod(grid.shape), first.dtype), 0
    for block in chain([first], blocks):
        values[filled : filled + block.size] = block
        filled += block.size
    return Volume(values.reshape(grid.shape), grid)


def finite_floats(voxels: np.ndarray) -> np.ndarray:
    """In float32, with 0 for NaN and infinity. The array may be changed in place."""
    values = voxels.astype(np.float32, order="C", copy=False)
    if not np.isfinite(values).all():
        np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    return values


def read_blocks(path: Path) -> tuple[Grid, Iterator[np.ndarray]]:
    """A volume's grid, and its values in flat blocks. Damage may show only after the last."""
    reader, grid = _open(path)
    if reader.GetImageIO() == "NiftiImageIO":
        return grid, nifti.read_blocks(path, math.prod(grid.shape))
    with _itk(path, "is cut short or damaged") as sitk:
        voxel_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
        check_body(path, math.prod(grid.shape) * voxel_bytes)
        values = sitk.GetArrayFromImage(reader.Execute())
    if values.dtype.kind == "c":
        raise FileError(path, "holds complex numbers")
    return grid, blocks_of(values)


def write_volume(path: Path, voxels: np.ndarray, grid: Grid) -> None:
    """Write a volume in the format that the suffix names, whole or not at all."""
    if voxels.shape != grid.shape:
        raise ValueError(f"voxels of shape {voxels.shape} do not fit a grid of {grid.shape}")
    with whole_file(path) as draft, _itk(path, "cannot be written") as sitk:
        values = voxels.view(np.uint8) if voxels.dtype == bool else voxels
        image = sitk.GetImageFromArray(values, isVector=False)
        image.SetSpacing([float(step) for step in grid.steps[::-1]])
        image.SetOrigin([float(value) for value in grid.origin or image.GetOrigin()])
        image.SetDirection([float(value) for value in grid.direction or image.GetDirection()])
        sitk.WriteImage(image, str(draft), useCompression=True, imageIO=_reader_name(path))


def _reader_name(path: Path) -> str:
    for suffix, name in _READERS.items():
        if path.name.lower().endswith(suffix):
            return name
    raise FileError(path, f"is not named as a volume is: {', '.join(VOLUME_SUFFIXES)}")


def _open(path: Path) -> tuple[Any, Grid]:
    """ITK's reader, with the header read and checked, and the grid."""
    try:
        path.open("rb").close()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    with _itk(path, "has no valid header") as sitk, _off_square_allowed():
        reader = sitk.ImageFileReader()
        reader.SetImageIO(_reader_name(path))
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
    size = reader.GetSize()
    channels = reader.GetNumberOfComponents() * math.prod(size[3:])
    if channels > 1:
        raise FileError(path, f"holds {channels} values for each voxel, where one is expected")
    if not 0 < math.prod(size) <= MOST_VOXELS:
        claimed = " × ".join(map(str, size))
        raise FileError(path, f"claims {claimed} voxels; the limit is {MOST_VOXELS:,} in all")
    n = min(len(size), 3)
    direction = _direction(reader, n).ravel().tolist()
    spacing, origin = reader.GetSpacing()[:n], reader.GetOrigin()[:n]
    if not (np.isfinite([*spacing, *origin, *direction]).all() and min(spacing) > 0):
        raise FileError(path, f"has no valid geometry: spacing {spacing}, origin {origin}")
    return reader, Grid(size[:n][::-1], spacing[::-1], origin, tuple(direction))


def _direction(reader: Any, n: int) -> np.ndarray:
    """The direction cosines of the first `n` axes."""
    corrected = "ITK_sform_corrected"
    if not (reader.HasMetaDataKey(corrected) and reader.GetMetaData(corrected) == "YES"):
        return np.reshape(reader.GetDirection(), (reader.GetDimension(), -1))[:n, :n]
    # Where ITK squares the axes, it returns their transpose (SimpleITK 2.5 and 2.6).
    rows = np.array([reader.GetMetaData(f"srow_{axis}").split() for axis in "xyz"], float)
    axes = (rows * [[-1], [-1], [1]])[:n, :n]  # from NIfTI's RAS to LPS
    lengths = np.linalg.norm(axes, axis=0)
    if not (np.isfinite(lengths).all() and lengths.all()):
        return np.full((n, n), np.nan)
    left, _, right = np.linalg.svd(axes / lengths)
    return left @ right


@contextmanager
def _off_square_allowed() -> Iterator[None]:
    """Keep ITK from refusing direction cosines that rounding has left a little off square."""
    name = "ITK_NIFTI_SFORM_PERMISSIVE"
    with _ENVIRONMENT_LOCK:
        usual, os.environ[name] = os.environ.get(name), "1"
        try:
            yield
        finally:  # a user's own code and programs must not inherit it
            del os.environ[name]
            os.environ.update({} if usual is None else {name: usual})


@contextmanager
def _itk(path: Path, failure: str) -> Iterator[Any]:
    """SimpleITK, with its warnings held back and its errors turned into ours."""
    import SimpleITK as sitk

    require_utf8(path)  # ITK would end the process

    warned = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        yield sitk
    except RuntimeError as error:
        raise FileError(path, failure + _itk_cause(error, path)) from error
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(warned)


def _itk_cause(error: RuntimeError, path: Path) -> str:
    """The last line of ITK's message, less the addresses and folders that differ between runs."""
    line = str(error).strip().splitlines()[-1].replace(str(path), path.name)
    line = re.sub(r"^.*(\(0x[0-9a-f]+\)|ERROR): ", "", line).strip()
    # MetaImage's "reason" is whichever system call last failed, for whatever cause.
    return "" if line.startswith("Reason:") else f" ({line})"
