"""A folder in which each entry is one team. No fault of a team's may stop the run."""

import re
from pathlib import Path
from shlex import join, quote
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator

from medpodium.config.base import keys_of, require_choice
from medpodium.config.files import validate
from medpodium.config.method import Outsider, Setting
from medpodium.config.methods import Predictions
from medpodium.config.model_file import has_model_class
from medpodium.config.outside import Command, Onnx, PythonClass
from medpodium.config.paths import require_path
from medpodium.config.team_files import TeamFiles, is_onnx, list_teams, models_among
from medpodium.io.archives import is_archive
from medpodium.io.folders import is_folder
from medpodium.io.matching import printable

Kind = TypeVar("Kind", bound=Outsider)
Team = Predictions | Onnx | PythonClass | Command
_ENTRY = "{team}"  # in a shared command, stands for each entry's path
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`""")
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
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
    entries = list_teams(folder)
    if not entries:
        raise ValueError(f"{folder} holds no team")
    entered: dict[str, TeamFiles] = {}
    is_command = "command" in submissions
    for entry in entries if is_command else _without_enclosures(entries, setting):
        if entry.skips(setting, is_command):
            continue
        if entered.setdefault(entry.team, entry) is not entry:
            twins = f"{entered[entry.team].path.name} and {entry.path.name}"
            raise ValueError(f"{folder} holds one team twice, as {printable(twins)}")
    teams = {name: _method_of(entry, submissions, setting) for name, entry in entered.items()}
    for name, team in teams.items():
        if not isinstance(team, Predictions) and team.claims_every_fold(setting):
            teams[name] = team.model_copy(update={"trained_on": "these_cases"})
    return teams, sorted({entry.team for entry in entries} - set(teams))


def _without_enclosures(entries: list[TeamFiles], setting: Setting) -> list[TeamFiles]:
    """What serves no task, such as a paper, counts only as a team's one and only entry."""
    serving = [entry for entry in entries if entry.serves_any(setting)]
    taken = {entry.team for entry in serving}
    return [*serving, *{each.team: each for each in entries if each.team not in taken}.values()]


def _method_of(entry: TeamFiles, shared: Submissions, setting: Setting) -> Team:
    if "command" in shared:
        return _command_of(entry, shared, setting.task_name)
    place, files = entry.share(setting.task_name, setting.benchmark.tasks)
    if inner := entry.only_archive(files):
        return _method_of(inner, shared, setting)
    own, models = entry.path / place, models_among(files)
    networks = list(filter(is_onnx, models))
    has_answers = len(models) < len(files)
    has_network = len(networks) == 1 and not is_archive(entry.path)
    # Beside those, a model.py that is not in HRDC's format is mere source code.
    if len(networks) < len(models):
        model = _method(PythonClass, shared, {"python": str(own)})
        is_alone = not (has_answers or has_network)
        if is_alone or (has_model_class(own) and not model.faults(setting)):
            return model
    if has_network and not has_answers:
        file = entry.path if entry.names is None else entry.path / networks[0]
        return _method(Onnx, shared, {"onnx": str(file)})
    return _method(Predictions, shared, {"predictions": str(own)})


def _command_of(entry: TeamFiles, shared: Submissions, task: str) -> Command:
    parts = list(entry.parts(task)) if is_folder(entry.path) else []
    own = entry.path / (parts[0] if len(parts) == 1 else "")
    command, further = _for_team(shared["command"], own), shared.get("files", [])
    files = [str(own), *(further if isinstance(further, list) else [further])]
    return _method(Command, shared, {"command": command, "files": files})


def _for_team(command: str | list[str], path: Path) -> str:
    """The shared command, with the team's path as one word in which no placeholder is seen."""
    line = command if isinstance(command, str) else join(command).replace(quote(_ENTRY), _ENTRY)
    if _ENTRY not in _QUOTED.sub("", line) or any(_ENTRY in each for each in _QUOTED.findall(line)):
        raise ValueError(f"the command must hold {_ENTRY}, for each team's path, outside quotes")
    word = quote(str(path)).replace("{", "{''")
    # A byte that is not UTF-8 cannot stand in a setting, so bash spells it.
    word = _STRAY_BYTE.sub(lambda byte: f"'$'{printable(byte[0])}''", word)
    return line.replace(_ENTRY, word)


def _method(kind: type[Kind], shared: Submissions, own: dict[str, Any]) -> Kind:
    """A team's settings: its own path, and those of the shared keys that its kind takes."""
    fields = {key: value for key, value in shared.items() if key in keys_of(kind)}
    return validate(kind, fields | own, "submissions")
