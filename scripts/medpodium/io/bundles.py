"""Work that is kept between runs: a line of JSON, and then some blocks of bytes.

An npz or a zip would do, but takes longer to write than a small picture does to decode.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isal import isal_zlib

from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file

SUFFIX = ".bin"


def bundled(header: Any, blocks: Sequence[bytes]) -> bytes:
    body = b"".join(blocks)
    line = json.dumps([header, list(map(len, blocks)), isal_zlib.crc32(body)])
    return f"{line}\n".encode() + body


def write_bundle(path: Path, header: Any, blocks: Sequence[bytes]) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(bundled(header, blocks))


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
            blocks, checksum = list(map(bytearray, sizes)), 0
            for block in blocks:
                checksum = isal_zlib.crc32(memoryview(block)[: file.readinto(block)], checksum)
        if checksum != expected:
            raise ValueError("the checksum is wrong")
    except ValueError as error:
        raise FileError(path, "is damaged. Delete it, and run again with --forceall.") from error
    return header, blocks
