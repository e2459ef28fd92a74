"""An nnU-Net v2 data set: `imagesTr` and `labelsTr`, and perhaps `imagesTs` and `labelsTs`."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from medpodium.config.base import Settings
from medpodium.data.private import new_names
from medpodium.data.table import BETWEEN_CHANNELS, OTHER_CHANNELS
from medpodium.io import nnunet
from medpodium.io.errors import FileError

_IMAGE = re.compile(r"(.+)_(\d{4})")
Files = dict[str, tuple[list[str], str]]  # each case's images and its mask


class Reading(Settings):
    """What the definition adds to the folder."""

    channels: int  # files for each image
    with_test: bool
    patient_pattern: str | None
    places: dict[str, tuple[str, str]]  # the cases of splits_final.json
    folds: int


def read(folder: Path, reading: Reading) -> pd.DataFrame:
    """A case is listed if any file or fold names it, so that the audit names what it lacks."""
    dataset = nnunet.read_dataset(folder)
    files = _files(folder, "Tr", dataset.ending, reading.channels, reading.places)
    if dataset.listed:
        files = {case: files[case] for case in reading.places} | dataset.listed
    cases = _table(folder, files, reading)
    if reading.with_test and nnunet.files_of(folder, "labelsTs", dataset.ending):
        tested = _table(folder, _files(folder, "Ts", dataset.ending, reading.channels), reading)
        cases["case"] = cases["case"].replace(new_names(cases["case"], tested["case"]))
        return pd.concat([cases.assign(split="train"), tested.assign(split="test")])
    if reading.places:
        nowhere = ("", " ".join(map(str, range(reading.folds))))
        places = [reading.places.get(case, nowhere) for case in cases["case"]]
        cases[["fold", nnunet.KEPT_FROM]] = places
    return cases


def _files(folder: Path, side: str, ending: str, channels: int, named: Iterable[str] = ()) -> Files:
    cases = {*named, *nnunet.files_of(folder, f"labels{side}", ending)}
    for name in nnunet.files_of(folder, f"images{side}", ending):
        found = _IMAGE.fullmatch(name)
        if not found or int(found[2]) >= channels:
            cause = f"should end in the number of one of {channels} channel(s), from _0000 on"
            raise FileError(folder / f"images{side}" / f"{name}{ending}", cause)
        cases.add(found[1])
    return {
        case: (
            [f"images{side}/{case}_{number:04}{ending}" for number in range(channels)],
            f"labels{side}/{case}{ending}",
        )
        for case in cases
    }


def _table(folder: Path, files: Files, reading: Reading) -> pd.DataFrame:
    rows = []
    for case, (images, mask) in sorted(files.items()):
        if re.search(r"^[.=+@]|[/\\]", case) or BETWEEN_CHANNELS in "".join([case, *images]):
            cause = "a case's name cannot hold a slash or |, or start with any of . = + @"
            raise FileError(folder, f"'{case}': {cause}")
        if len(images) != reading.channels:
            cause = f"lists {len(images)} image(s) for '{case}', and {reading.channels} channel(s)"
            raise FileError(folder / nnunet.DESCRIPTION, cause)
        patient = _patient(folder, case, reading.patient_pattern)
        rows.append((case, patient, images[0], mask, BETWEEN_CHANNELS.join(images[1:])))
    table = pd.DataFrame(
        rows, columns=["case", "group", "image", "truth", OTHER_CHANNELS], dtype=str
    )
    for case in table["case"][table["case"].str.casefold().duplicated()]:
        raise FileError(folder, f"'{case}' differs from another case only in letter case")
    return table


def _patient(folder: Path, case: str, pattern: str | None) -> str:
    if pattern is None:
        return ""
    found = re.search(pattern, case)
    if not (found and (patient := found[min(found.re.groups, 1)])):
        raise FileError(folder, f"the 'patient_pattern' {pattern} finds nothing in '{case}'")
    return patient
