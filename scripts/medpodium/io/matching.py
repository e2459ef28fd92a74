"""Which file in a folder of masks belongs to which case."""

import re
import unicodedata
from collections.abc import Container
from pathlib import Path

from medpodium.io.errors import FileError
from medpodium.io.folders import PICTURE_SUFFIXES, VOLUME_SUFFIXES, list_files, stem

MASK_SUFFIXES = (*PICTURE_SUFFIXES, *VOLUME_SUFFIXES)
_BIDS_MASK = re.compile(r"(sub-[^_]+(?:_ses-[^_]+)?)(?:_.*)?_dseg")


def case_key(name: str) -> str:
    """What a file's name or a case's id is matched on.

    That is the name less its folder, its extension and a leading `mask_`; of a BIDS `_dseg`
    file, the subject and any session.
    """
    # macOS stores an accent apart from its letter, and other systems store the two as one.
    key = unicodedata.normalize("NFC", stem(name)).removeprefix("mask_")
    bids = _BIDS_MASK.fullmatch(key)
    return bids[1] if bids else key


def find_masks(folder: Path) -> dict[str, Path]:
    """The masks at any depth of a folder, by `case_key` and in its order.

    Where there are BIDS `_dseg` files, only those count. Two files for one case are an error.
    """
    return match_masks(folder)[0]


def match_masks(
    folder: Path, keys: Container[str] | None = None
) -> tuple[dict[str, Path], list[str]]:
    """`find_masks` for some cases only, and the names of the masks that belong to none of them."""
    names = list_files(folder, MASK_SUFFIXES)
    bids = [name for name in names if "_dseg" in name and _BIDS_MASK.fullmatch(stem(name))]
    found: dict[str, str] = {}
    extra = []
    for name in bids or names:
        key = case_key(name)
        if keys is not None and key not in keys:
            extra.append(_printable(name))
            continue
        require_utf8(f"{folder}/{name}")
        if found.setdefault(key, name) != name:
            raise FileError(folder, f"has two files for case '{key}': {found[key]} and {name}")
    return {key: folder / found[key] for key in sorted(found)}, extra


def require_utf8(path: Path | str) -> None:
    """Refuse a path in an older encoding, as some archives unpack accents."""
    if (shown := _printable(str(path))) != str(path):
        raise FileError(shown, "has a path that is not UTF-8 text. Rename it.")


def _printable(name: str) -> str:
    """A file's name with any byte that is not UTF-8 spelt out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
