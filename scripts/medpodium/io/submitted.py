"""The files in a folder or an archive that someone handed in as predictions."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from medpodium.io.archives import is_archive, unpack
from medpodium.io.errors import FileError
from medpodium.io.folders import PICTURE_SUFFIXES, VOLUME_SUFFIXES, stem
from medpodium.io.matching import printable
from medpodium.io.tables import load_table, write_table

TABLE_SUFFIXES = (".csv", ".tsv")
BAD_ARCHIVE = "bad_archive"  # among the failures, with the archive's name for a case
_MOST_BYTES = 50 * 10**9  # four times FeTA's test set, as floats and not compressed
_FAILURES = "failures.csv"
_COLUMNS = ["case", "status", "detail"]
# FeTA's two files for one case's lengths: a table, or landmarks.
_LENGTHS = re.compile(r"(sub-[^_]+(?:_ses-[^_]+)?)(?:_.*)?_(biom\.[ct]sv|meas)")


def lengths_case(name: str) -> str | None:
    """The case whose lengths a file holds, if it is named as FeTA asks."""
    found = _LENGTHS.fullmatch(stem(name))
    return found[1] if found else None


def answer_files(names: Iterable[str], masks: bool) -> list[str]:
    """Those of the files that a task of masks reads, or that any other task does."""
    return list(filter(_is_mask if masks else _is_table, names))


def _is_mask(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES + VOLUME_SUFFIXES) and not lengths_case(name)


def _is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES) or lengths_case(name) is not None


def split_at_archive(path: Path) -> tuple[Path, Path] | None:
    """The archive that `path` is or leads into, as in `team.zip/masks`, and the path within."""
    existing = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    if existing.is_file() and is_archive(existing):
        return existing, path.relative_to(existing)
    return None


def unpack_predictions(archive: Path, folder: Path) -> None:
    """Unpack into `folder`, or note beside it why not. Scoring decides whether that stops a run."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        unpack(archive, folder, _MOST_BYTES)
    except FileError as error:
        name, cause = printable(archive.name), printable(error.cause)
        save_failures(folder.parent, {name: (BAD_ARCHIVE, cause)})


def save_failures(folder: Path, failures: Mapping[str, tuple[str, str]]) -> None:
    """Record the status and the cause of each case that has no answer."""
    rows = [(case, *why) for case, why in sorted(failures.items())]
    write_table(pd.DataFrame(rows, columns=_COLUMNS), folder / _FAILURES)


def load_failures(folder: Path | None) -> pd.DataFrame:
    """`status` and `detail` by case, from the folder of the job that made a method's answers."""
    if folder and (folder / _FAILURES).exists():
        return load_table(folder / _FAILURES).set_index("case")
    return pd.DataFrame(columns=_COLUMNS, dtype=str).set_index("case")
