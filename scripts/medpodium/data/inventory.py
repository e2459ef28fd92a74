"""Everything that a benchmark's data holds, with a digest of each file."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from medpodium.config.base import Settings
from medpodium.config.definition import Layout
from medpodium.config.tasks import Segmentation, Task
from medpodium.data import erdes, feta, hrdc, own, qata
from medpodium.data.finding import TaskAbsentError
from medpodium.data.table import BLANK_MASK
from medpodium.io.digests import ABSENT, digest_files
from medpodium.io.errors import FileError

_READERS = {"erdes": erdes.read, "qata": qata.read, "hrdc": hrdc.read, "feta": feta.read}
_READ_COLUMNS = ["task", "case", "group", "split", "image", "truth"]


class Source(Settings):
    """The part of a definition that reading depends on."""

    layout: Layout
    split: str
    tasks: dict[str, Task]
    required: list[str]


def take_inventory(data: Path, source: Source) -> pd.DataFrame:
    """List the cases of every task that `data` holds, and refuse it if it lacks a required one.

    Tasks that the run does not ask for are listed too, so that folds do not depend on the asking.
    """
    tables = _read_tasks(data, source)
    for name, table in tables.items():
        if name in source.required and table.empty:
            raise FileError(data, f"has no case of the task '{name}'")
    cases = pd.concat(
        [table.assign(task=name) for name, table in tables.items()], ignore_index=True
    )
    further = [column for column in cases if column not in _READ_COLUMNS]
    cases = cases.reindex(columns=_READ_COLUMNS + further).astype(str).fillna("")
    cases["group"] = cases["group"].mask(cases["group"] == "", cases["case"])
    cases = cases.sort_values(["task", "case", "split"], ignore_index=True)
    return _with_digests(cases, data if data.is_dir() else data.parent, source.tasks)


def _read_tasks(data: Path, source: Source) -> dict[str, pd.DataFrame]:
    if source.layout == "table":
        return own.read(data, source.tasks)
    tables = {}
    for name, task in source.tasks.items():
        try:
            tables[name] = _READERS[source.layout](data, name, task, source.split)
        except TaskAbsentError:
            if name in source.required:
                raise
    return tables


def _with_digests(cases: pd.DataFrame, folder: Path, tasks: Mapping[str, Task]) -> pd.DataFrame:
    """Add the files' digests. One is blank where its file is absent, and '-' for no file."""
    segmented = [name for name, task in tasks.items() if isinstance(task, Segmentation)]
    is_file = cases["task"].isin(segmented) & ~cases["truth"].str.startswith(BLANK_MASK)
    names = {*cases["image"].unique(), *cases["truth"][is_file].unique()} - {""}
    digests = digest_files(folder, sorted(names)) | {"": ABSENT}
    return cases.assign(
        image_digest=cases["image"].map(digests),
        truth_digest=cases["truth"].map(digests).where(is_file, "-"),
    )
