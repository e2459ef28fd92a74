"""Answers are costly, so each is kept under a digest of what it came from, as soon as it is given.

One file holds all of a case, since clusters limit the number of files.
"""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from medpodium.io.bundles import read_bundle, write_bundle
from medpodium.io.errors import FileError
from medpodium.models.answers import Files, Row, save_files


class Record(NamedTuple):
    seconds: float
    row: Row | None  # empty for a segmentation, and None for an output that is not finite


@dataclass(frozen=True)
class KeptAnswers:
    folder: Path

    @classmethod
    def beside(cls, answers: Path) -> "KeptAnswers":
        return cls(answers.with_name("kept_answers"))

    def keep(self, key: str, record: Record, files: Files) -> Record:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_bundle(self.folder / key, [record, list(files)], list(files.values()))
        return record

    def recall(self, key: str) -> Record | None:
        try:
            return Record(*read_bundle(self.folder / key)[0][0])
        except (FileNotFoundError, FileError):  # a machine that goes down may leave it damaged
            return None

    def hand_in(self, key: str, answers: Path, case: str) -> None:
        """Write a kept segmentation's files under its case's name."""
        (_, names), contents = read_bundle(self.folder / key)
        save_files(answers, case, dict(zip(names, map(bytes, contents), strict=True)))

    def forget_others(self, keys: Collection[str]) -> None:
        for path in self.folder.glob("*"):
            if path.name not in keys:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
