"""Listing users' folders, and writing files whole or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from medpodium.io.errors import FileError

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
VOLUME_SUFFIXES = (".nii.gz", ".nii", ".mha", ".nrrd")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov")
SUFFIXES = (*PICTURE_SUFFIXES, *VOLUME_SUFFIXES, *VIDEO_SUFFIXES, ".dcm", ".dicom")

_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, SUFFIXES))})\Z", re.IGNORECASE | re.ASCII)
_LONGEST_SUFFIX = max(map(len, SUFFIXES))
_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini", "Icon\r"}


def is_litter(name: str) -> bool:
    """Whether an operating system or an archiver left this file or folder behind."""
    return name.startswith(".") or name in _LITTER


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, it does not raise for a link into a folder that is shut."""
    return os.path.isdir(path)  # noqa: PTH112


def stem(name: str) -> str:
    """A file's name without its folder or image extension. Other dots belong to the name."""
    name = name.replace("\\", "/").rpartition("/")[2]
    found = _SUFFIX.search(name, len(name) - _LONGEST_SUFFIX)
    return name[: found.start()] if found else name


def list_files(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[str]:
    """Sorted paths, relative to `folder`, of the files at any depth that have such a suffix."""
    try:
        names = _walk(str(folder), "", (folder.stat().st_ino, folder.stat().st_dev))
        return sorted(name for name in names if name.lower().endswith(suffixes))
    except OSError as error:
        raise FileError(error.filename, f"cannot be listed: {error.strerror}") from error


def _walk(folder: str, prefix: str, *above: tuple[int, int]) -> Iterator[str]:
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not is_litter(entry.name)]
    for entry in entries:
        if not entry.is_dir():
            yield prefix + entry.name
            continue
        identity = (entry.stat().st_ino, entry.stat().st_dev)
        if identity not in above:  # a link back up the tree would never end
            yield from _walk(entry.path, f"{prefix}{entry.name}/", *above, identity)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a hidden path to write to, which takes the name `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name keeps its ending, from which writers choose the format.
    draft = path.with_name(f".{os.urandom(6).hex()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
