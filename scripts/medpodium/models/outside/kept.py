"""Answers are costly, so each is kept under its case's digest from the moment that it is given."""

import json
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.folders import whole_file
from medpodium.io.matching import case_key
from medpodium.models.answers import save_mask, save_segmentation
from medpodium.models.outside.job import Answer, Case, Maps, Mask, Row


class Record(NamedTuple):
    seconds: float
    row: Row  # empty for a segmentation, whose files lie in a folder beside the record


def keep(folder: Path, case: Case, task: AnyTask, answer: Answer, seconds: float) -> Record:
    files = folder / case.key
    if isinstance(task, Segmentation):
        shutil.rmtree(files, ignore_errors=True)
        if isinstance(answer, Maps):
            save_segmentation(files, case.key, case.image, *answer, sorted(task.labels))
        elif isinstance(answer, Mask):
            save_mask(files, case.key, *answer)
    record = Record(seconds, answer if isinstance(answer, dict) else {})
    with whole_file(folder / f"{case.key}.json") as draft:  # last, as the sign that all is there
        draft.write_text(json.dumps(record))
    return record


def recall(folder: Path, key: str) -> Record | None:
    try:
        return Record(*json.loads((folder / f"{key}.json").read_bytes()))
    except (FileNotFoundError, ValueError):  # a machine that goes down may leave it empty
        return None


def copy_files(folder: Path, key: str, answers: Path, name: str) -> None:
    """Hand in a kept segmentation under its case's name."""
    for path in (folder / key).rglob(f"{key}.*"):
        target = answers / path.parent.relative_to(folder / key)
        target.mkdir(exist_ok=True)
        shutil.copyfile(path, target / path.name.replace(key, case_key(name)))


def forget_others(folder: Path, keys: Collection[str]) -> None:
    for path in folder.glob("*"):
        if path.stem not in keys:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
