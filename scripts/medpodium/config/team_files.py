"""The entries of a `submissions` folder, and which of their files serve which task."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from medpodium.config.method import Setting
from medpodium.config.model_file import MODEL_FILE
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.archives import ARCHIVE_SUFFIXES, is_archive, list_archive
from medpodium.io.errors import FileError
from medpodium.io.folders import is_folder, is_litter, list_files
from medpodium.io.matching import printable
from medpodium.io.onnx import read_graph
from medpodium.io.submitted import TABLE_SUFFIXES, answer_files, lengths_case


def list_teams(folder: Path) -> list["TeamFiles"]:
    """Every entry but the litter, a README, and the weights beside an ONNX file."""
    paths = [path for path in sorted(folder.iterdir()) if not is_litter(path.name)]
    weights: set[Path] = set()
    for path in paths:
        with suppress(FileError):  # the team's job names the cause
            names = read_graph(path).data_files if is_onnx(path.name) else []
            weights |= {folder / name.partition("/")[0] for name in names} - {path}
    return [
        TeamFiles(path, _names_in(path))
        for path in paths
        if path not in weights and (is_folder(path) or path.stem.casefold() != "readme")
    ]


def _names_in(path: Path) -> list[str] | None:
    """The files in a folder or an archive, or None for a lone file."""
    try:
        if is_folder(path):
            return list_files(path, ("",))
        return list_archive(path) if is_archive(path) else None
    except FileError:
        return []  # scoring names the cause


@dataclass(frozen=True)
class TeamFiles:
    """One entry."""

    path: Path
    names: list[str] | None

    @property
    def team(self) -> str:
        name = self.path.name
        name = printable(name if is_folder(self.path) else _bare(name))
        # A spreadsheet would run such a cell as a formula.
        return f"team {name}" if name.lstrip()[:1] in ("=", "+", "-", "@", "") else name

    def parts(self, task: str) -> dict[str, list[str]]:
        """The topmost files and folders within that are named after a task, and their files."""
        found: dict[str, list[str]] = {}
        for name in (name for name in self.names or [] if task.casefold() in name.casefold()):
            *folders, file = steps = name.split("/")
            may_be_part = file.lower().endswith((*TABLE_SUFFIXES, ".onnx", *ARCHIVE_SUFFIXES))
            words = [word.casefold() for word in folders + [_bare(file)] * may_be_part]
            if task.casefold() in words:
                part = "/".join(steps[: words.index(task.casefold()) + 1])
                found.setdefault(part, []).append(name)
        return found

    def share(self, task: str, tasks: Mapping[str, AnyTask]) -> tuple[str, list[str]]:
        """Where a task reads within the entry, and the files there that it can use.

        Those are the ones named after it, or else all that are named after no other task.
        """
        kind = tasks[task]
        if self.names is None:
            return "", self._usable([self.path.name], kind)
        # Source code often has a folder that is named like a task.
        parts = {part: self._usable(names, kind) for part, names in self.parts(task).items()}
        parts = {part: names for part, names in parts.items() if names}
        if len(parts) == 1:
            return parts.popitem()
        named = (self.parts(other).values() for other in tasks if other != task)
        taken = {name for each in named for names in each for name in names}
        free = [name for name in self.names if name not in taken]
        own = [name for names in parts.values() for name in names] or self._usable(free, kind)
        rivals = self._usable(sorted(taken - set(own)), kind)
        if not (own and rivals):
            return "", own
        if len(own) == 1 and own[0].lower().endswith(TABLE_SUFFIXES) and not lengths_case(own[0]):
            return own[0], own
        place = posixpath.commonpath([posixpath.dirname(name) for name in own])
        below = [name for name in rivals if PurePosixPath(name).is_relative_to(place)]
        # A folder is read whole, so a stray picture would have another task's masks scored.
        if not parts and isinstance(kind, Segmentation) and answer_files(below, masks=True):
            own = models_among(own)
        return place, own

    def _usable(self, names: list[str], task: AnyTask) -> list[str]:
        """Answers and models or, where a folder has neither, its archives."""
        found = answer_files(names, isinstance(task, Segmentation)) + models_among(names)
        if found or not is_folder(self.path):
            return found
        inner = ((name, self._archives[name]) for name in names if name in self._archives)
        return [name for name, each in inner if not each.names or each._usable(each.names, task)]

    @cached_property
    def _archives(self) -> dict[str, "TeamFiles"]:
        names = (name for name in self.names or [] if name.lower().endswith(ARCHIVE_SUFFIXES))
        return {name: TeamFiles(self.path / name, _names_in(self.path / name)) for name in names}

    def skips(self, setting: Setting, is_command: bool) -> bool:
        """Whether it has nothing for this task, but something for another."""
        tasks = setting.benchmark.tasks
        if is_command:  # which may read any file
            offered = [name for name in tasks if self.parts(name)]
        else:
            offered = [name for name in tasks if self._offers(name, tasks)]
        return bool(offered) and setting.task_name not in offered

    def serves_any(self, setting: Setting) -> bool:
        return any(self._offers(task, setting.benchmark.tasks) for task in setting.benchmark.tasks)

    def _offers(self, task: str, tasks: Mapping[str, AnyTask]) -> bool:
        _, files = self.share(task, tasks)
        inner = self.only_archive(files)
        return inner._offers(task, tasks) if inner and inner.names else bool(files)

    def only_archive(self, files: list[str]) -> "TeamFiles | None":
        is_one = len(files) == 1 and files[0].lower().endswith(ARCHIVE_SUFFIXES)
        return self._archives[files[0]] if is_one else None


def _bare(name: str) -> str:
    return re.sub(r"(\.tar)?\.\w+$", "", name)


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def models_among(names: list[str]) -> list[str]:
    return [name for name in names if is_onnx(name) or posixpath.basename(name) == MODEL_FILE]
