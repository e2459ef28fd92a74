"""Checks that the decoders skip, without which a damaged file gives a wrong mask."""

import re
import zlib
from pathlib import Path
from typing import IO

from isal import isal_zlib

from medpodium.io.errors import FileError

_MOST_HEADER_BYTES = 1 << 22
InflateError: type[Exception] = isal_zlib.error  # type: ignore[assignment]
_READ_BYTES = 1 << 16
_PNG_SIGNATURE_BYTES = 8
# For each format: the header's end, a field that names another file, and one that says "deflated".
_HEADERS = {
    ".mha": (
        rb"(?m)^\s*ElementDataFile.*\n",
        rb"(?m)^\s*ElementDataFile\s*[=:](?!\s*(LOCAL|Local|local)\s*$)",
        rb"(?m)^\s*CompressedData\s*[=:]\s*[Tt1]",
    ),
    ".nrrd": (rb"\n\r?\n", rb"(?mi)^data ?file:", rb"(?mi)^encoding:\s*gz"),
}


def check_png(data: bytes) -> None:
    """Raise ValueError unless every chunk up to the last is whole and has the right checksum."""
    start, chunk = _PNG_SIGNATURE_BYTES, b""
    while not chunk.startswith(b"IEND"):
        end = start + 8 + int.from_bytes(data[start : start + 4])
        chunk, start = data[start + 4 : end], end + 4
        if zlib.crc32(chunk).to_bytes(4) != data[end:start]:
            raise ValueError("a checksum is wrong or absent")


def check_body(path: Path, expected_bytes: int) -> None:
    """Refuse a MetaImage or NRRD file unless it holds its own voxels, and holds them whole."""
    suffix = path.suffix.lower()
    end, elsewhere, deflated = _HEADERS[suffix]
    with path.open("rb") as file:
        start = file.read(_MOST_HEADER_BYTES)
        last = re.search(end, start)
        header = start[: last.end()] if last else start
        if re.search(elsewhere, header):
            raise FileError(path, "keeps its voxels in another file. Save it as one file.")
        if re.search(deflated, header):
            file.seek(len(header))
            packed = _packed_size(file, expected_bytes)
            if packed is None:
                raise FileError(path, "is cut short or damaged: its voxels do not unpack")
            stated = re.search(rb"(?m)^\s*CompressedDataSize\s*[=:]\s*%d\s*$" % packed, header)
            if suffix == ".mha" and not stated:  # ITK would return whatever was in memory
                raise FileError(path, f"needs the line 'CompressedDataSize = {packed}'")


def _packed_size(file: IO[bytes], expected_bytes: int) -> int | None:
    """The length of the stream that starts here, if it unpacks to `expected_bytes`."""
    inflater = isal_zlib.decompressobj(32 + isal_zlib.MAX_WBITS)  # zlib or gzip, by the header
    size, start = 0, file.tell()
    try:
        while size <= expected_bytes and not inflater.eof and (data := file.read(_READ_BYTES)):
            size += len(inflater.decompress(data))
    except InflateError:
        return None
    whole = inflater.eof and size == expected_bytes
    return file.tell() - start - len(inflater.unused_data) if whole else None
