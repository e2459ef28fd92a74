"""Work that is kept between runs: a line of JSON, and then some blocks of bytes.

An npz or a zip would do, but takes longer to write than a small picture does to decode.
"""

import json
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from isal import isal_zlib

from medpodium.io.errors import FileError

SUFFIX = ".bin"


def bundled(header: Any, blocks: Sequence[bytes]) -> bytes:
    line = json.dumps([header, list(map(len, blocks)), _checksum(blocks)])
    return b"".join([line.encode(), b"\n", *blocks])


def _checksum(blocks: Sequence[bytes | bytearray]) -> int:
    return reduce(lambda so_far, block: isal_zlib.crc32(block, so_far), blocks, 0)


def write_bundle(path: Path, header: Any, blocks: Sequence[bytes]) -> None:
    """Into a folder that exists. It needs no draft, since no reader takes a part for the whole."""
    path.write_bytes(bundled(header, blocks))


def read_header(path: Path) -> Any:
    """None if the file is absent or short, as a machine that goes down may leave it."""
    try:
        with path.open("rb") as file:
            header, sizes, _ = json.loads(line := file.readline())
            return header if os.fstat(file.fileno()).st_size == len(line) + sum(sizes) else None
    except (FileNotFoundError, ValueError):
        return None


def read_bundle(path: Path) -> tuple[Any, list[bytearray]]:
    try:
        with path.open("rb") as file:
            header, sizes, expected = json.loads(file.readline())
            blocks = list(map(bytearray, sizes))
            lengths = [file.readinto(block) for block in blocks]
        if lengths != sizes or _checksum(blocks) != expected:
            raise ValueError("the blocks are not as they were written")
    except ValueError as error:
        raise FileError(path, "is damaged. Delete it, and run again with --forceall.") from error
    return header, blocks
