"""Everything that a benchmark's data holds, with a digest of each file."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from medpodium.config.base import Settings
from medpodium.config.definition import Layout
from medpodium.config.tasks import Segmentation, Task
from medpodium.data import erdes, feta, finding, hrdc, nnunet, own, private, qata
from medpodium.data.table import BLANK_MASK, NO_FILE, OTHER_CHANNELS, below, channel_files
from medpodium.io.digests import ABSENT, UNREADABLE, digest_files, digest_of
from medpodium.io.errors import FileError

_READERS = {"erdes": erdes.read, "qata": qata.read, "hrdc": hrdc.read, "feta": feta.read}
_PRIVATE_READERS = _READERS | {"qata": qata.read_private}
_READ_COLUMNS = ["task", "case", "group", "split", "image", "truth"]


class Source(Settings):
    """The part of a definition that reading depends on."""

    layout: Layout
    split: str
    tasks: dict[str, Task]
    required: list[str]
    table: str = ""  # the name of the table of cases, where it has to be found in a folder
    splits_drawn: bool = False  # whether a table found so must have no splits of its own
    reading: nnunet.Reading | None = None


def take_inventory(data: Path | None, source: Source, test: Path | None = None) -> pd.DataFrame:
    """List the cases of every task that `data` holds, and refuse it if it lacks a required one.

    Tasks that the run does not ask for are listed too, so that folds do not depend on the asking.
    `test` is a private test set. With both, paths start in a folder that links to the two.
    """
    given = ((data, False), (test, True))
    sets = [list_set(path, source, is_test) for path, is_test in given if path]
    if source.layout == "hrdc":
        sets = [hrdc.with_people(cases, *sets) for cases in sets]
    cases = private.join_sets(*sets) if data and test else sets[0]
    cases["group"] = cases["group"].mask(cases["group"] == "", cases["case"])
    return cases.sort_values(["task", "case", "split"], ignore_index=True)


def list_set(data: Path, source: Source, is_test: bool) -> pd.DataFrame:
    """The cases of one folder or table. `group` is blank where it names no patient."""
    if source.layout == "table" and data.is_dir():
        return _list_packed_table(data, source, is_test)
    tables = _read_tasks(data, source, is_test)
    cases = pd.concat(
        [table.assign(task=name) for name, table in tables.items()], ignore_index=True
    )
    further = [column for column in cases if column not in _READ_COLUMNS]
    cases = cases.reindex(columns=_READ_COLUMNS + further).astype(str).fillna("")
    cases = private.only_tested(cases) if is_test else cases
    for name in sorted(set(source.required) - set(cases["task"].unique())):
        raise FileError(data, f"has no {'test ' * is_test}case of the task '{name}'")
    cases = cases.sort_values(["task", "case", "split"], ignore_index=True)
    return _with_digests(cases, data if data.is_dir() else data.parent, source.tasks)


def _list_packed_table(folder: Path, source: Source, is_test: bool) -> pd.DataFrame:
    """The cases of a table that lies somewhere in a folder, with all the files that it names."""
    place = finding.find(folder, glob.escape(source.table))
    if place is None:
        raise FileError(folder, f"has no '{source.table}', in it or in a folder below")
    table = place / source.table
    cases = list_set(table, source, is_test)
    if source.splits_drawn and (cases["split"] != "").any():
        raise FileError(
            table, "has a 'split' column. Add 'evaluation: test_set' to the definition."
        )
    cases = cases if place == folder else below(str(place.relative_to(folder)), cases)
    for path in (*cases["image"], *cases["truth"][cases["truth_digest"] != NO_FILE]):
        if os.path.normpath(path).startswith(("/", "../")):
            raise FileError(table, f"names {path}, which lies outside {folder}")
    return cases


def _read_tasks(data: Path, source: Source, is_test: bool) -> dict[str, pd.DataFrame]:
    if source.layout == "table":
        return own.read(data, source.tasks)
    if source.reading:
        return dict.fromkeys(source.tasks, nnunet.read(data, source.reading))
    read = (_PRIVATE_READERS if is_test else _READERS)[source.layout]
    tables = {}
    for name, task in source.tasks.items():
        try:
            tables[name] = read(data, name, task, source.split)
        except finding.TaskAbsentError:
            if name in source.required:
                raise
    return tables


def _with_digests(cases: pd.DataFrame, folder: Path, tasks: Mapping[str, Task]) -> pd.DataFrame:
    """Add the files' digests. One is blank where its file is absent, and '-' for no file."""
    segmented = [name for name, task in tasks.items() if isinstance(task, Segmentation)]
    is_file = cases["task"].isin(segmented) & ~cases["truth"].str.startswith(BLANK_MASK)
    names = {*cases["image"].unique(), *cases["truth"][is_file].unique()} - {""}
    images = channel_files(cases) if OTHER_CHANNELS in cases else []
    digests = digest_files(folder, sorted(names.union(*images))) | {"": ABSENT}
    cases = cases.assign(
        image_digest=cases["image"].map(digests),
        truth_digest=cases["truth"].map(digests).where(is_file, NO_FILE),
    )
    if images:
        cases[["image", "image_digest"]] = [_whole_image(files, digests) for files in images]
    return cases


def _whole_image(files: list[str], digests: Mapping[str, str]) -> tuple[str, str]:
    """The first channel, and a digest of all. One that is lacking stands for the image instead."""
    for name in files:
        if digests[name] in (ABSENT, UNREADABLE):
            return name, digests[name]
    return files[0], digest_of([digests[name] for name in files])
