"""The case table: one row for each task and case, whatever the benchmark's layout.

`image` and a segmentation's `truth` are paths from the data folder. A classification's `truth` is
the class number, and a measurement has a column `truth_<name>` for each quantity. Columns beyond
these describe the case, and can serve as subgroups.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from medpodium.io.errors import InputError, suggestion
from medpodium.io.nnunet import KEPT_FROM
from medpodium.io.tables import load_table

COLUMNS = ["task", "case", "group", "split", "fold", "used", "reason", "image", "truth"]
# Where channels lie in files of their own, `image` is the first, and this column has the rest.
OTHER_CHANNELS, BETWEEN_CHANNELS = "other_channels", "|"
# Refused as names of users' columns.
RESERVED = ["task", "fold", "used", "reason", "truth", OTHER_CHANNELS, KEPT_FROM]
DIGESTS = ["image_digest", "truth_digest"]
MEASURED = "truth_"
SCORED_SPLITS = ("test", "cv")
# The truth of a control without a mask file: an empty mask of this height and width.
BLANK_MASK = "blank:"
NO_FILE = "-"  # the digest of a truth that is no file
RENAMED = ".training"  # ends the name of a case whose own name a private test case has


def load_cases(path: Path, task: str | None = None) -> pd.DataFrame:
    """The rows in use of `cases.csv`, for one task or all."""
    cases = load_table(path, flags=["used"])
    return cases[cases["used"] & ((cases["task"] == task) if task else True)]


def scored_cases(cases: pd.DataFrame, fold: int | None = None) -> pd.DataFrame:
    """The cases that are scored: all, or those that the model of one fold answers for."""
    scored = cases[cases["split"].isin(SCORED_SPLITS)]
    return scored if fold is None else scored[scored["fold"].isin(["", str(fold)])]


class Shard(NamedTuple):
    """One of several jobs that share a method's cases."""

    number: int = 0
    total: int = 1

    def of(self, cases: pd.DataFrame) -> pd.DataFrame:
        """Its part of the scored cases. Neighbours are alike in cost, so they are dealt in turn."""
        return scored_cases(cases)[self.number :: self.total]


def training_cases(cases: pd.DataFrame, fold: int) -> pd.DataFrame:
    """The cases that the model of one fold may learn from. A test set has the one fold 0."""
    known = cases.drop(scored_cases(cases, fold).index)
    if KEPT_FROM not in known:
        return known
    return known[~known[KEPT_FROM].str.contains(rf"\b{fold}\b")]


def channel_files(cases: pd.DataFrame) -> list[list[str]]:
    """For each row the files of its image, in the order of their channels."""
    if OTHER_CHANNELS not in cases:
        return cases[["image"]].to_numpy().tolist()
    return [
        [image, *rest.split(BETWEEN_CHANNELS)] if rest else [image]
        for image, rest in cases[["image", OTHER_CHANNELS]].to_numpy()
    ]


def measurements(cases: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The true quantities by case, NaN where one was not measured."""
    values = cases[[MEASURED + name for name in names]].replace("", "nan").astype(float)
    return values.set_axis(names, axis="columns").set_axis(cases["case"])


def blank_shape(truth: str) -> tuple[int, int] | None:
    """The size of a control's empty mask, or None where `truth` is a file."""
    if not truth.startswith(BLANK_MASK):
        return None
    height, width = truth.removeprefix(BLANK_MASK).split("x")
    return int(height), int(width)


def below(folder: str, cases: pd.DataFrame) -> pd.DataFrame:
    """The cases, with paths that start one folder further up."""

    def moved(paths: pd.Series) -> pd.Series:
        return paths.where((paths == "") | paths.str.startswith("/"), f"{folder}/" + paths)

    truth = cases["truth"].where(cases["truth_digest"] == NO_FILE, moved(cases["truth"]))
    if OTHER_CHANNELS in cases:
        others = (
            BETWEEN_CHANNELS.join(str(Path(folder, name)) for name in files[1:])
            for files in channel_files(cases)
        )
        cases = cases.assign(**{OTHER_CHANNELS: list(others)})
    return cases.assign(image=moved(cases["image"]), truth=truth)


def require_subgroups(names: list[str], cases: pd.DataFrame) -> list[str]:
    """The columns that the names stand for, in whichever letter case the table has them."""
    own = COLUMNS + DIGESTS + RESERVED
    further = [name for name in cases if name not in own and not name.startswith(MEASURED)]
    spelt = {name.casefold(): name for name in further} | {name: name for name in further}
    names = [spelt.get(name) or spelt.get(name.casefold(), name) for name in names]
    for name in names:
        if name not in further:
            hint = (
                suggestion(name, further) if further else "It has no column that describes a case."
            )
            raise InputError(f"subgroups: the case table has no column '{name}'. {hint}")
    return names
