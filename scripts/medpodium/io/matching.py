"""Which file in a folder of masks belongs to which case."""

import re
import unicodedata
from collections.abc import Container, Mapping
from pathlib import Path

import pandas as pd

from medpodium.io.errors import FileError
from medpodium.io.folders import PICTURE_SUFFIXES, VOLUME_SUFFIXES, list_files, stem
from medpodium.io.nnunet import KEPT_FROM, answers_among, fold_of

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
    folder: Path, keys: Container[str] | None = None, folds: Mapping[str, str] | None = None
) -> tuple[dict[str, Path], list[str]]:
    """`find_masks` for some cases only, and the names of the masks that belong to none of them.

    Of an nnU-Net trainer's folder only `fold_*/validation` counts. Where `folds` gives each key's
    fold, a mask in that of another belongs to no case, and is named from `fold_` on.
    """
    names = answers_among(folder, list_files(folder, MASK_SUFFIXES))
    bids = [name for name in names if "_dseg" in name and _BIDS_MASK.fullmatch(stem(name))]
    found: dict[str, str] = {}
    extra = []
    for name in bids or names:
        key = case_key(name)
        if folds and names[name] not in (None, folds.get(key, names[name])):
            extra.append(printable(f"fold_{names[name]}/validation/{Path(name).name}"))
            continue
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
    folds = None
    if KEPT_FROM in cases:  # folds that were drawn here say nothing of a trainer's own
        folds = {k: n for own in namings for k, n in zip(own, cases["fold"], strict=True)}
    masks, extra = match_masks(folder, set().union(*namings), folds)
    if cases["truth"].str.contains("labelsTs/|^test/labelsTr/").any():
        _require_test_masks(folder, [*map(str, masks.values()), *extra])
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
    rest = (name if _is_misplaced(name, folds) else case_key(name) for name in extra + unused)
    return {case: masks[key] for key, case in best.items()}, sorted(rest)


def _is_misplaced(name: str, folds: Mapping[str, str] | None) -> bool:
    return bool(folds and fold_of(name) and case_key(name) in folds)


def _require_test_masks(folder: Path, names: list[str]) -> None:
    """Test cases may be named like training cases, whose masks must not pass for theirs."""
    if any(map(fold_of, names)):
        raise FileError(
            folder,
            "holds a trainer's validation masks, but a test set is scored. Give the masks of "
            "its images. To score the folds in place of labelsTs, add "
            "'evaluation: cross_validation' to the definition.",
        )


def require_utf8(path: Path | str) -> None:
    """Refuse a path in an older encoding, as some archives unpack accents."""
    if (shown := printable(str(path))) != str(path):
        raise FileError(shown, "has a path that is not UTF-8 text. Rename it.")


def printable(name: str) -> str:
    """A file's name with any byte that is not UTF-8 spelt out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
