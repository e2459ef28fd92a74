"""Which file in a folder of masks belongs to which case."""

import re
import unicodedata
from collections.abc import Container
from pathlib import Path

import pandas as pd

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
            extra.append(printable(name))
            continue
        require_utf8(f"{folder}/{name}")
        if found.setdefault(key, name) != name:
            raise FileError(folder, f"has two files for case '{key}': {found[key]} and {name}")
    return {key: folder / found[key] for key in sorted(found)}, extra


def masks_by_case(folder: Path, cases: pd.DataFrame) -> tuple[dict[str, Path], list[str]]:
    """Masks by case, and the other files. All are named after the cases, images or references."""
    keys = cases[["case", "image", "truth"]].map(case_key).set_axis(cases["case"])
    for twice in keys["case"][keys["case"].duplicated()]:
        raise FileError(folder, f"cannot tell two cases apart, which both match files as '{twice}'")
    namings = [keys[column] for column in keys if keys[column].is_unique]
    masks, extra = match_masks(folder, set().union(*namings))
    owners = ({key: case for case, key in naming.items() if key in masks} for naming in namings)
    best, *others = sorted(owners, key=len, reverse=True)
    for other in others:
        in_doubt = len(best) < len(cases) or len(other) == len(cases)
        for key in (key for key in best if in_doubt and other.get(key, best[key]) != best[key]):
            raise FileError(
                masks[key],
                f"could be the mask of case '{best[key]}' or of '{other[key]}', as one is named "
                "like the other's file. Give the cases other names, or their files' own.",
            )
    unused = [path.name for key, path in masks.items() if key not in best]
    return {case: masks[key] for key, case in best.items()}, sorted(map(case_key, extra + unused))


def require_utf8(path: Path | str) -> None:
    """Refuse a path in an older encoding, as some archives unpack accents."""
    if (shown := printable(str(path))) != str(path):
        raise FileError(shown, "has a path that is not UTF-8 text. Rename it.")


def printable(name: str) -> str:
    """A file's name with any byte that is not UTF-8 spelt out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
