"""Label maps in 2-D pictures and in volumes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medpodium.io.errors import FileError
from medpodium.io.grids import Grid, Volume
from medpodium.io.labels import NotLabels, array_to_labels, require_known, to_labels
from medpodium.io.mask_pictures import read_picture_mask, write_picture_mask
from medpodium.io.volumes import is_volume, read_blocks, write_volume


def read_mask(path: Path, labels: Sequence[int] | None = None) -> Volume:
    """A file's labels, as uint8 or else uint16. A binary picture gives 0 and 1.

    Where `labels` are given, any other value but 0 is an error.
    """
    try:
        if not is_volume(path):
            pixels = read_picture_mask(path, labels)
            return Volume(pixels, Grid(pixels.shape))
        grid, blocks = read_blocks(path)
        voxels = to_labels(blocks, math.prod(grid.shape)).reshape(grid.shape)
        require_known(voxels, labels)
        return Volume(voxels, grid)
    except NotLabels as error:
        raise FileError(path, str(error)) from error


def read_known(
    path: Path, labels: Sequence[int], ignore_label: int | None
) -> tuple[Volume, np.ndarray | None]:
    """`read_mask` with the ignore label as background, and where the mask has any other."""
    if ignore_label is None:
        return read_mask(path, labels), None
    mask = read_mask(path, [*labels, ignore_label])
    known = mask.voxels != ignore_label
    return Volume(mask.voxels * known, mask.grid), known


def write_mask(path: Path, voxels: np.ndarray, grid: Grid) -> None:
    """Write labels in the format that the suffix names. In a picture, 0 and 1 are 0 and 255."""
    labels = array_to_labels(voxels)
    if is_volume(path):
        write_volume(path, labels, grid)
    elif labels.ndim == 2:
        write_picture_mask(path, labels)
    else:
        raise FileError(path, f"is named as a picture, which cannot hold {labels.ndim} dimensions")
