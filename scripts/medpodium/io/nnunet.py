"""nnU-Net v2's own files: `dataset.json`, `splits_final.json`, and a trainer's folder."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from medpodium.io.errors import FileError
from medpodium.io.folders import PICTURE_SUFFIXES, VOLUME_SUFFIXES, list_files
from medpodium.io.labels import LARGEST_LABEL

DESCRIPTION, SPLITS = "dataset.json", "splits_final.json"
# A column of the case table, where a data set brings its folds: those that may not learn a case.
KEPT_FROM = "kept_from"
_REFERENCES = ("labelsTr", "labelsTs", "gt_segmentations")
_VALIDATED = re.compile(r"(.*/)?fold_(\d+|all)/validation/[^/]+")


class Dataset(NamedTuple):
    """What a `dataset.json` says."""

    ending: str
    channels: list[str]
    labels: dict[int, str]
    regions: dict[str, list[int]]
    ignore_label: int | None
    listed: dict[str, tuple[list[str], str]]  # each case's images and mask, if it names them


class Place(NamedTuple):
    """A case's part in the folds."""

    fold: str  # the one that validates on it, or blank
    kept_from: str  # the others that do not train on it, with spaces between


def read_dataset(folder: Path) -> Dataset:
    path = folder / DESCRIPTION
    content = _read_json(path)
    try:
        ending, names = content["file_ending"], content.get("channel_names") or content["modality"]
        if ending.lower() not in PICTURE_SUFFIXES + VOLUME_SUFFIXES:
            known = " ".join(VOLUME_SUFFIXES + PICTURE_SUFFIXES)
            raise FileError(path, f"has the file_ending '{ending}', which is none of {known}")
        listed = {
            case: ([*map(os.path.expandvars, files["images"])], os.path.expandvars(files["label"]))
            for case, files in content.get("dataset", {}).items()
        }
        channels = [str(names[number]) for number in sorted(names, key=int)]
        return Dataset(ending, channels, *_labels(content, path), listed)
    except KeyError as error:
        key = str(error).replace("modality", "channel_names")
        raise FileError(path, f"has no {key}, which nnU-Net v2 asks for") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise FileError(path, f"is not in nnU-Net v2's format ({error})") from error


def _labels(content: Any, path: Path) -> tuple[dict[int, str], dict[str, list[int]], int | None]:
    named = {
        name: [int(str(each)) for each in (given if isinstance(given, list) else [given])]
        for name, given in content["labels"].items()
    }
    if named.pop("background") != [0]:
        raise FileError(path, "should give 'background' the label 0")
    ignored = named.pop("ignore", [])
    named = {name: members for name, members in named.items() if members != [0]}
    are_regions = any(len(members) > 1 for members in named.values())
    order = [int(each) for each in content["regions_class_order"]] if are_regions else []
    if are_regions and len(order) != len(named):
        raise FileError(path, f"has {len(named)} regions, and {len(order)} in regions_class_order")
    labels = {label: f"label {label}" for members in named.values() for label in members}
    labels |= dict(zip(order or [each[0] for each in named.values() if each], named, strict=True))
    if not labels or not all(0 < label <= LARGEST_LABEL for label in [*labels, *ignored]):
        raise FileError(path, f"needs labels from 1 to {LARGEST_LABEL:,} beside the background")
    if len(ignored) > 1 or labels.keys() & ignored:
        raise FileError(path, "should give 'ignore' one label, which nothing else has")
    return dict(sorted(labels.items())), named if are_regions else {}, next(iter(ignored), None)


def dataset_around(references: Path) -> Path | None:
    """The data set's folder, if these are its masks."""
    references = _absolute(references)
    path = references.parent / DESCRIPTION
    if references.name in _REFERENCES and path.is_file() and b"file_ending" in path.read_bytes():
        return references.parent  # the Decathlon and nnU-Net v1 have such a file too, without it
    return None


def files_of(folder: Path, part: str, ending: str) -> list[str]:
    """The names less their ending in a part such as `imagesTr`, which need not exist."""
    names = list_files(folder / part, (ending.lower(),)) if (folder / part).is_dir() else []
    return [name[: -len(ending)] for name in names if "/" not in name]


def find_splits(folder: Path) -> Path | None:
    """A data set's splits: in its folder, or in its namesake under `nnUNet_preprocessed`."""
    folder = _absolute(folder)
    roots = [folder.parent.parent / "nnUNet_preprocessed", os.environ.get("nnUNet_preprocessed")]  # noqa: SIM112
    places = [folder, *(Path(root, folder.name) for root in roots if root)]
    return next((place / SPLITS for place in places if (place / SPLITS).is_file()), None)


def read_splits(path: Path) -> tuple[int, dict[str, Place]]:
    """The number of folds, and the place of each case that any of them names."""
    content = _read_json(path)
    if not (content and isinstance(content, list) and all(map(_is_split, content))):
        raise FileError(path, "should be a list of folds, each with names under 'train' and 'val'")
    trained = [set(split["train"]) for split in content]
    folds: dict[str, int] = {}
    for fold, split in enumerate(content):
        for case in split["val"]:
            if case in trained[fold]:
                raise FileError(path, f"fold {fold} both trains and validates on '{case}'")
            if folds.setdefault(case, fold) != fold:
                cause = f"folds {folds[case]} and {fold} both validate on '{case}'"
                raise FileError(path, f"{cause}, but a case is scored only once")
    places = {}
    for case in sorted(set(folds).union(*trained)):
        others = (n for n, own in enumerate(trained) if case not in own and n != folds.get(case))
        places[case] = Place(str(folds.get(case, "")), " ".join(map(str, others)))
    return len(content), places


def _is_split(split: object) -> bool:
    sides = [split.get(side) if isinstance(split, dict) else None for side in ("train", "val")]
    return all(isinstance(own, list) and all(isinstance(n, str) for n in own) for own in sides)


def fold_of(name: str) -> str | None:
    """The fold in whose `validation` folder a file lies."""
    found = _VALIDATED.fullmatch(name)
    return found[2] if found else None


def answers_among(folder: Path, names: Sequence[str]) -> dict[str, str | None]:
    """Those of a folder's masks that are its answers, each with its fold if a trainer wrote it."""
    *_, parent, own = "", *_absolute(folder).parts
    if own.startswith("crossval_results_folds_"):  # its postprocessed copies lie one folder down
        return dict.fromkeys(name for name in names if "/" not in name)
    found = {name: fold for name in names if (fold := fold_of(f"{parent}/{own}/{name}"))}
    if not found:
        return dict.fromkeys(names)
    validated: dict[str, str | None] = {name: n for name, n in found.items() if n != "all"}
    if not validated:
        raise FileError(folder, "has only the masks of 'fold_all', which trained on their cases")
    trainers = sorted({"/".join(name.split("/")[:-3]) or "." for name in validated})
    if len(trainers) > 1:
        raise FileError(folder, f"holds several trainers. Name one, such as {trainers[-1]}.")
    return validated


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise FileError(path, f"is not JSON: {error}") from error
