"""A run's config joined with its benchmarks' definitions, and checked as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medpodium.config import files, paths
from medpodium.config.base import require_choice
from medpodium.config.definition import Definition
from medpodium.config.method import Setting
from medpodium.config.methods import AnyMethod
from medpodium.config.roi import Roi
from medpodium.config.run import BenchmarkRun, Device, Run, TaskRun
from medpodium.config.sources import DataSource, choose_evaluation, locate_data
from medpodium.config.tasks import AnyTask
from medpodium.io.errors import InputError

_RESERVED_NAMES = ("report", "work", "logs", "readme.md")


@dataclass(frozen=True)
class Benchmark:
    """One benchmark as a run uses it. The run's own choices are already in the definition."""

    definition: Definition
    data: DataSource
    roi: Roi | None
    subgroups: list[str]
    methods: dict[str, dict[str, AnyMethod]]  # by task, then name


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
        definition = _read_definition(path, run.split)
        data = locate_data(run, definition)
        changes = run.model_dump(include={"folds", "input_size"}, exclude_none=True)
        changes["evaluation"] = choose_evaluation(run, definition)
        if run.folds and changes["evaluation"] != "cross_validation":
            raise ValueError("'folds' has no effect here, since a test set is scored")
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
    methods = {task: task_run.methods for task, task_run in run.tasks.items()}
    benchmark = Benchmark(definition, data, run.roi, run.subgroups, methods)
    for task, entered in methods.items():
        for method_name, method in entered.items():
            with _at(f"{place}.tasks.{task}.methods.{method_name}"):
                method.check(Setting(definition, task, data.made_up))
    return benchmark


def _definition_path(name: str, run: BenchmarkRun, built_in: Path) -> Path:
    if name.casefold() in _RESERVED_NAMES:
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


def _read_definition(path: Path, split: str | None) -> Definition:
    content = files.read_yaml(path, paths.DEFINITION_PATHS)
    definition = files.validate(Definition, content, str(path))
    if not definition.splits:
        if split:
            raise ValueError(f"{definition.title} has no choice of 'split'")
        return definition
    split = split or definition.split or next(iter(definition.splits))
    require_choice("split", split, definition.splits)
    content = files.overlay(content, definition.splits[split] | {"split": split})
    return files.validate(Definition, content, str(path))


def _require_task(name: str, definition: Definition) -> None:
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
