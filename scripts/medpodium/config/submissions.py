"""A folder in which each entry is one team. No fault of a team's may stop the run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from shlex import join, quote
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator

from medpodium.config.base import keys_of, require_choice
from medpodium.config.files import validate
from medpodium.config.method import Outsider, Setting
from medpodium.config.methods import Predictions
from medpodium.config.model_file import MODEL_FILE
from medpodium.config.outside import Command, Onnx, PythonClass
from medpodium.config.paths import require_path
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.archives import is_archive, list_archive
from medpodium.io.errors import FileError
from medpodium.io.folders import is_litter, list_files
from medpodium.io.matching import printable
from medpodium.io.submitted import answer_files

Kind = TypeVar("Kind", bound=Outsider)
Team = Predictions | Onnx | PythonClass | Command
_ENTRY = "{team}"  # in a shared command, stands for each entry's path
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`""")
_SHARED_KEYS = keys_of(Predictions, Onnx, PythonClass, Command).keys() - {
    "predictions",
    "onnx",
    "python",
}


def _parse(given: object) -> dict[str, Any]:
    shared = given if isinstance(given, dict) else {"path": given}
    for key in shared:
        require_choice("key", key, ["path", *sorted(_SHARED_KEYS)])
    if not isinstance(shared.get("path"), str):
        raise ValueError("give a folder, or {path: FOLDER} with the keys that all teams share")
    return shared


Submissions = Annotated[dict[str, Any], BeforeValidator(_parse, json_schema_input_type=Any)]


def find_teams(submissions: Submissions, setting: Setting) -> tuple[dict[str, Team], list[str]]:
    """The teams that enter the task, by name, and the names of those that skip it."""
    folder = Path(submissions["path"])
    require_path(folder, folder=True)
    _method(Outsider, submissions, {}).check(setting)
    entries = [_Entry(path, _names_in(path)) for path in sorted(folder.iterdir()) if _is_team(path)]
    if not entries:
        raise ValueError(f"{folder} holds no team")
    entered: dict[str, _Entry] = {}
    for entry in entries:
        if not entry.skips(setting) and entered.setdefault(entry.team, entry) is not entry:
            twins = f"{entered[entry.team].path.name} and {entry.path.name}"
            raise ValueError(f"{folder} holds one team twice, as {twins}")
    teams = {name: entry.method(submissions, setting) for name, entry in entered.items()}
    return teams, sorted({entry.team for entry in entries} - set(teams))


def _is_team(path: Path) -> bool:
    return not is_litter(path.name) and (path.is_dir() or path.stem.casefold() != "readme")


def _names_in(path: Path) -> list[str] | None:
    """The files in a folder or an archive, or None for a lone file."""
    try:
        if path.is_dir():
            return list_files(path, ("",))
        return list_archive(path) if is_archive(path) else None
    except FileError:
        return []  # scoring names the cause


@dataclass(frozen=True)
class _Entry:
    path: Path
    names: list[str] | None

    @property
    def team(self) -> str:
        name = self.path.name
        name = printable(name if self.path.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", name))
        # A spreadsheet would run such a cell as a formula.
        return f"team {name}" if name.lstrip()[:1] in ("=", "+", "-", "@", "") else name

    def part(self, task: str) -> PurePosixPath | None:
        """The file or folder within that is named after a task."""
        paths = [PurePosixPath(name) for name in self.names or []]
        named = {path for path in paths if path.stem.casefold() == task.casefold()}
        named = {path for path in named if path.suffix.lower() in (".csv", ".tsv", ".onnx")}
        folders = {folder for path in paths for folder in path.parents}
        named |= {folder for folder in folders if folder.name.casefold() == task.casefold()}
        return named.pop() if len(named) == 1 else None

    def files(self, task: str, others: list[str]) -> list[str]:
        """Its files for a task: those named after it, or else all that are named after no other."""
        if self.names is None:
            return [self.path.name]
        if own := self.part(task):
            return [name for name in self.names if PurePosixPath(name).is_relative_to(own)]
        taken = [part for other in others if (part := self.part(other))]
        return [
            name for name in self.names if not any(map(PurePosixPath(name).is_relative_to, taken))
        ]

    def offers(self, name: str, tasks: Mapping[str, AnyTask]) -> bool:
        files = self.files(name, list(tasks))
        masks = isinstance(tasks[name], Segmentation)
        return bool(answer_files(files, masks) or _models(files))

    def skips(self, setting: Setting) -> bool:
        """Whether it has nothing for this task, but something for another."""
        tasks = setting.benchmark.tasks
        offered = [name for name in tasks if self.offers(name, tasks)]
        return bool(offered) and setting.task_name not in offered

    def method(self, shared: Submissions, setting: Setting) -> Team:
        own = self.path / (self.part(setting.task_name) or "")
        if "command" in shared:
            command, further = _for_team(shared["command"], own), shared.get("files", [])
            files = [str(own), *(further if isinstance(further, list) else [further])]
            return _method(Command, shared, {"command": command, "files": files})
        files = self.files(setting.task_name, list(setting.benchmark.tasks))
        has_answers = answer_files(files, isinstance(setting.task, Segmentation))
        if any(name.endswith(MODEL_FILE) for name in _models(files)):
            model = _method(PythonClass, shared, {"python": str(own)})
            # Beside predictions, a model.py that is not in HRDC's format is mere source code.
            if not (has_answers and model.faults(setting)):
                return model
        elif len(_models(files)) == 1 and not has_answers and not is_archive(self.path):
            file = self.path if self.names is None else self.path / _models(files)[0]
            return _method(Onnx, shared, {"onnx": str(file)})
        return _method(Predictions, shared, {"predictions": str(own)})


def _for_team(command: str | list[str], path: Path) -> str:
    """The shared command, with the team's path as one word in which no placeholder is seen."""
    line = command if isinstance(command, str) else join(command).replace(quote(_ENTRY), _ENTRY)
    if _ENTRY not in _QUOTED.sub("", line) or any(_ENTRY in each for each in _QUOTED.findall(line)):
        raise ValueError(f"the command must hold {_ENTRY}, for each team's path, outside quotes")
    return line.replace(_ENTRY, quote(str(path)).replace("{", "{''"))


def _models(names: list[str]) -> list[str]:
    return [name for name in names if re.search(r"(^|/)model\.py$|\.(?i:onnx)$", name)]


def _method(kind: type[Kind], shared: Submissions, own: dict[str, Any]) -> Kind:
    """A team's settings: its own path, and those of the shared keys that its kind takes."""
    fields = {key: value for key, value in shared.items() if key in keys_of(kind)}
    return validate(kind, fields | own, "submissions")
