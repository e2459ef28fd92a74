"""Finding a layout's parts in a data folder, however deep an archive left them."""

import os
from collections.abc import Iterable
from pathlib import Path

from medpodium.io.errors import FileError
from medpodium.io.folders import is_litter, list_files, stem

_DEPTH = 3


class TaskAbsentError(FileError):
    """The data folder does not hold this task at all."""


def find(folder: Path, *landmarks: str) -> Path | None:
    """The shallowest folder, at or below `folder`, that holds any of these glob patterns."""
    level = [folder]
    for _ in range(_DEPTH + 1):
        found = [place for place in level if any(any(place.glob(mark)) for mark in landmarks)]
        if len(found) > 1:
            raise FileError(folder, f"holds the data twice, in {found[0]} and {found[1]}")
        if found:
            return found[0]
        level = sorted(child for place in level for child in _subfolders(place))
    return None


def require(folder: Path, *landmarks: str) -> Path:
    found = find(folder, *landmarks)
    if found is None:
        raise TaskAbsentError(folder, f"has no '{landmarks[0]}', in it or in a folder below")
    return found


def _subfolders(folder: Path) -> list[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return []
    with os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if entry.is_dir() and not is_litter(entry.name)]


def files_in(root: Path, folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Paths from `root` of the files below `folder`, which need not exist."""
    prefix = "" if folder == root else f"{folder.relative_to(root)}/"
    return [prefix + name for name in list_files(folder, suffixes)] if folder.is_dir() else []


def by_case(root: Path, paths: Iterable[str], prefix: str = "") -> dict[str, str]:
    """Paths by their case, which is the file's name less `prefix` and the extension."""
    return one_each(root, ((stem(path).removeprefix(prefix), path) for path in paths))


def one_each(root: Path, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for case, path in pairs:
        if found.setdefault(case, path) != path:
            raise FileError(root, f"has two files for case '{case}': {found[case]} and {path}")
    return found
