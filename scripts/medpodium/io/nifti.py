"""The voxels of a NIfTI-1 file, a block at a time.

ITK takes a file that is cut short for a whole one, and turns NaN into 0. Neither may pass, so ITK
reads only the geometry, and the voxels are read here.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from isal import igzip

from medpodium.io.errors import FileError
from medpodium.io.integrity import InflateError
from medpodium.io.labels import BLOCK_VOXELS

_HEADER_BYTES = 348
_FIRST_VOXEL_AT_LEAST = 352
_MOST_SPARE_BYTES = 1 << 20
_INTEGERS = {2: "u1", 512: "u2", 768: "u4", 1280: "u8", 256: "i1", 4: "i2", 8: "i4", 1024: "i8"}
_TYPES = _INTEGERS | {16: "f4", 64: "f8"}


def read_blocks(path: Path, count: int) -> Iterator[np.ndarray]:
    """The file's `count` values in storage order, with its scale slope and intercept applied."""
    opener = igzip.open if path.name.lower().endswith(".gz") else open
    try:
        with opener(path, "rb") as file:
            dtype, offset, slope, intercept = _storage(file.read(_HEADER_BYTES), path)
            file.seek(offset)
            for start in range(0, count, BLOCK_VOXELS):
                size = min(BLOCK_VOXELS, count - start) * dtype.itemsize
                data = file.read(size)
                if len(data) < size:
                    raise EOFError
                block = np.frombuffer(data, dtype).astype(dtype.newbyteorder("="), copy=False)
                yield block if (slope, intercept) == (1, 0) else block * slope + intercept
            # Reading to the end also makes gzip compare its checksum.
            if len(file.read(_MOST_SPARE_BYTES)) == _MOST_SPARE_BYTES:
                raise FileError(path, "holds more voxels than its header says")
    except EOFError as error:
        raise FileError(path, "is cut short: it ends before its data do") from error
    except OSError as error:
        raise FileError(path, f"is damaged: {error.strerror or error}") from error
    except InflateError as error:
        raise FileError(path, "is damaged: its voxels do not unpack") from error


def _storage(header: bytes, path: Path) -> tuple[np.dtype, int, np.float32, np.float32]:
    """The voxels' type, where they start, and their scale."""
    if header[344:] != b"n+1\0":
        raise FileError(path, "is not a NIfTI-1 file")
    order = "<" if header[:4] == struct.pack("<i", _HEADER_BYTES) else ">"
    (code,) = struct.unpack_from(f"{order}h", header, 70)
    if code not in _TYPES:
        raise FileError(path, f"holds no plain numbers: its NIfTI data type is {code}")
    fields = np.frombuffer(header, f"{order}f4", count=3, offset=108)
    offset, slope, intercept = np.where(np.isfinite(fields), fields, np.float32(0))
    if slope == 0:  # the format's way of saying that values are not scaled
        slope, intercept = np.float32(1), np.float32(0)
    start = max(int(min(offset, 2**40)), _FIRST_VOXEL_AT_LEAST)
    return np.dtype(order + _TYPES[code]), start, slope, intercept
