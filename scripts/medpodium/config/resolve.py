"""A run's config joined with its benchmarks' definitions, and checked as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from medpodium.config import files, nnunet, paths
from medpodium.config.base import require_choice
from medpodium.config.definition import Definition
from medpodium.config.derived import Derived
from medpodium.config.method import Outsider, Setting
from medpodium.config.methods import AnyMethod
from medpodium.config.roi import Roi
from medpodium.config.run import BenchmarkRun, Device, Run, TaskRun
from medpodium.config.sources import DataSource, choose_evaluation, locate_data, with_private_test
from medpodium.config.submissions import find_teams
from medpodium.config.tasks import AnyTask
from medpodium.io.errors import InputError

RESERVED_NAMES = ("report", "work", "logs", "readme.md", "provenance.json")
_RESERVED_TASKS = ("teams", "cases.csv", "audit.csv", "preprocessing.csv")


class Entrants(NamedTuple):
    """Who takes part in a task."""

    methods: dict[str, AnyMethod]
    teams: list[str]  # those of the methods that come from `submissions`
    skipped: list[str]  # teams that have nothing for this task


@dataclass(frozen=True)
class Benchmark:
    """One benchmark as a run uses it. The run's own choices are already in the definition."""

    definition: Definition
    data: DataSource
    roi: Roi | None
    shards: int
    subgroups: list[str]
    entrants: dict[str, Entrants]  # by task

    @property
    def methods(self) -> dict[str, dict[str, AnyMethod]]:
        """By task, then name."""
        return {task: each.methods for task, each in self.entrants.items()}


@dataclass(frozen=True)
class Config:
    seed: int
    resamples: int
    device: Device
    benchmarks: dict[str, Benchmark]


def load_config(
    configs: Sequence[Path], built_in: Path, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Merge config files in order, then `overrides`. `built_in` holds the shipped definitions."""
    content: dict[str, Any] = {}
    for path in configs:
        content = files.overlay(content, files.read_yaml(path, paths.CONFIG_PATHS))
    content = files.overlay(
        content, paths.anchor_paths(overrides or {}, Path(), paths.CONFIG_PATHS)
    )
    source = " + ".join(map(str, configs))
    if "title" in content and "benchmarks" not in content:
        raise InputError(
            f"{source}: is a benchmark's definition. A config names it as 'definition'."
        )
    run = files.validate(Run, content, source)
    benchmarks = {
        name: _resolve(name, run.benchmarks[name], built_in, f"{source}: benchmarks.{name}")
        for name in run.benchmarks
    }
    return Config(run.seed, run.resamples, run.device, benchmarks)


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Say where in the config a fault lies."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error


def _resolve(name: str, run: BenchmarkRun, built_in: Path, place: str) -> Benchmark:
    with _at(place):
        path = _definition_path(name, run, built_in)
        definition = _read_definition(path, run)
        data = locate_data(run, definition)
        definition = with_private_test(definition, data)
        changes = run.model_dump(include={"folds", "input_size"}, exclude_none=True)
        changes["evaluation"] = choose_evaluation(run, definition)
        if run.folds and changes["evaluation"] != "cross_validation":
            raise ValueError("'folds' has no effect here, since a test set is scored")
        if run.folds not in (None, definition.folds) and data.folds_file:
            raise ValueError(f"'folds' has no effect here, since {data.folds_file} gives them")
        changes["folds_file"] = definition.folds_file  # which no dump holds
        if run.roi and definition.modality != "ultrasound":
            raise ValueError("'roi' crops ultrasound clips, and this benchmark has none")
    tasks = {}
    for task, task_run in run.tasks.items():
        with _at(f"{place}.tasks"):
            _require_task(task, definition)
        with _at(f"{place}.tasks.{task}"):
            tasks[task] = _with_protocol(definition.tasks[task], task_run)
    content = definition.model_dump()
    definition = files.validate(
        Definition, content | changes | {"tasks": content["tasks"] | tasks}, place
    )
    entrants = {}
    for task, task_run in run.tasks.items():
        entrants[task] = _enter(task_run, Setting(definition, task, data.made_up), place)
    for task, entered in entrants.items():
        for method_name, method in entered.methods.items():
            with _at(f"{place}.tasks.{task}.methods.{method_name}"):
                behind = _behind(entrants, [(task, method_name)])
            if any(getattr(each, "trained_on", None) == "these_cases" for each in behind):
                entered.methods[method_name] = method.model_copy(update={"ranked": False})
    return Benchmark(definition, data, run.roi, run.shards, run.subgroups, entrants)


def _enter(run: TaskRun, setting: Setting, place: str) -> Entrants:
    place = f"{place}.tasks.{setting.task_name}"
    for name, method in run.methods.items():
        with _at(f"{place}.methods.{name}"):
            method.check(setting)
    if not run.submissions:
        return Entrants(dict(run.methods), [], [])
    with _at(f"{place}.submissions"):
        teams, skipped = find_teams(run.submissions, setting)
        for name in teams.keys() & run.methods.keys():
            raise ValueError(f"a team is called '{name}', and so is one of the methods")
        if not teams and not run.methods:
            raise ValueError("no team has anything for this task")
    own = {name: _beside_teams(method) for name, method in run.methods.items()}
    return Entrants({**own, **teams}, sorted(teams), skipped)


def _beside_teams(method: AnyMethod) -> AnyMethod:
    """An organiser's baselines and ensembles take no prize, unless the config says so."""
    if isinstance(method, Outsider) or method.ranked is not None:
        return method
    return method.model_copy(update={"ranked": False})


def _behind(entrants: Mapping[str, Entrants], trail: list[tuple[str, str]]) -> list[AnyMethod]:
    """The methods that the last of `trail` draws on, however indirectly."""
    task, name = trail[-1]
    method, found = entrants[task].methods[name], []
    for source in method.named(task) if isinstance(method, Derived) else []:
        require_choice("task", source[0], entrants)
        require_choice("method", source[1], entrants[source[0]].methods)
        if source in trail:
            raise ValueError(f"'from' leads in a circle, back to '{source[1]}'")
        found += [entrants[source[0]].methods[source[1]], *_behind(entrants, [*trail, source])]
    return found


def _definition_path(name: str, run: BenchmarkRun, built_in: Path) -> Path:
    if name.casefold() in RESERVED_NAMES:
        raise ValueError(f"results/{name} has another use, so give the benchmark another name")
    known = sorted(path.stem for path in built_in.glob("*.yaml"))
    if run.definition is None:
        try:
            require_choice("benchmark", name, known)
        except ValueError as error:
            raise ValueError(f"{error} A benchmark of your own needs 'definition'.") from error
        return built_in / f"{name}.yaml"
    paths.require_path(Path(run.definition), folder=False)
    return Path(run.definition)


def _read_definition(path: Path, run: BenchmarkRun) -> Definition:
    content = nnunet.complete(files.read_yaml(path, paths.DEFINITION_PATHS), run, path.parent)
    split, definition = run.split, files.validate(Definition, content, str(path))
    if not definition.splits:
        if split:
            raise ValueError(f"{definition.title} has no choice of 'split'")
        return definition
    split = split or definition.split or next(iter(definition.splits))
    require_choice("split", split, definition.splits)
    content = files.overlay(content, definition.splits[split] | {"split": split})
    return files.validate(Definition, content, str(path))


def _require_task(name: str, definition: Definition) -> None:
    if name.casefold() in _RESERVED_TASKS:
        raise ValueError(f"'{name}' has another use under results/, so rename the task")
    changes = definition.splits.get(definition.split, {}).get("tasks", {})
    if name in changes and name not in definition.tasks:
        raise ValueError(f"the split '{definition.split}' has no task '{name}'")
    require_choice("task", name, definition.tasks)


def _with_protocol(task: AnyTask, run: TaskRun) -> dict[str, Any]:
    """The task's fields with the run's choice of protocol in force."""
    others = {name: protocol.model_dump() for name, protocol in task.protocols.items()}
    name = run.protocol or task.protocol
    require_choice("protocol", name, others)
    chosen = others[name] | run.model_dump(include={"rank_by", "scheme"}, exclude_none=True)
    if chosen != others[name]:
        name = "custom"
    others.pop(name, None)
    shown = {"metrics": task.shown_metrics}
    return task.model_dump() | chosen | shown | {"protocol": name, "other_protocols": others}
