"""Label maps in 2-D pictures and in volumes."""

import errno
import math
import os
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from isal import igzip

from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file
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
        with whole_file(path) as draft:
            write_picture_mask(draft, labels)
    else:
        raise FileError(path, f"is named as a picture, which cannot hold {labels.ndim} dimensions")


def encode_mask(voxels: np.ndarray, grid: Grid) -> tuple[str, bytes]:
    """The suffix and the content of a file for a mask: PNG, or NIfTI where it has a spacing."""
    labels = array_to_labels(voxels)
    if grid.spacing_mm is None:
        write_picture_mask(picture := BytesIO(), labels)
        return ".png", picture.getvalue()
    with TemporaryDirectory() as folder:
        write_mask(path := Path(folder, "mask.nii"), labels, grid)  # ITK's own gzip is slow
        content = path.read_bytes()
    if not content.endswith(labels.tobytes()):  # ITK need not notice a full disk
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)
    return ".nii.gz", igzip.compress(content, 1, mtime=0)
