"""A run's config joined with its benchmarks' definitions, and checked as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medpodium.config import files
from medpodium.config.base import require_choice
from medpodium.config.definition import Definition, Evaluation, sides
from medpodium.config.methods import BASELINES, AnyMethod, Network, Predictions, Trivial
from medpodium.config.run import BenchmarkRun, Run, TaskRun
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.io.errors import InputError
from medpodium.io.tables import read_table

DEMO_TEAMS = ("careful", "hasty", "broken")
_RESERVED_NAMES = ("report", "work", "logs", "readme.md")


@dataclass(frozen=True)
class Benchmark:
    """One benchmark as a run uses it. The run's own choices are already in the definition."""

    definition: Definition
    data: Path | None  # a folder or a table of cases; None for made-up data
    subgroups: list[str]
    methods: dict[str, dict[str, AnyMethod]]  # by task, then name


@dataclass(frozen=True)
class Config:
    seed: int
    resamples: int
    benchmarks: dict[str, Benchmark]


def load_config(
    paths: Sequence[Path], built_in: Path, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Merge config files in order, then `overrides`. `built_in` holds the shipped definitions."""
    content: dict[str, Any] = {}
    for path in paths:
        content = files.overlay(content, files.read_yaml(path))
    content = files.overlay(content, files.anchor_paths(overrides or {}, Path()))
    source = " + ".join(map(str, paths))
    run = files.validate(Run, content, source)
    benchmarks = {
        name: _resolve(name, run.benchmarks[name], built_in, f"{source}: benchmarks.{name}")
        for name in run.benchmarks
    }
    return Config(run.seed, run.resamples, benchmarks)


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
        data = _data_path(run, definition)
        changes = run.model_dump(include={"folds", "input_size"}, exclude_none=True)
        changes["evaluation"] = _evaluation(definition, run)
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
    benchmark = Benchmark(definition, data, run.subgroups, methods)
    for task, entered in methods.items():
        for method_name, method in entered.items():
            with _at(f"{place}.tasks.{task}.methods.{method_name}"):
                _check_method(method, definition.tasks[task], benchmark)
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
    files.require_path(Path(run.definition), folder=False)
    return Path(run.definition)


def _read_definition(path: Path, split: str | None) -> Definition:
    content = files.read_yaml(path)
    definition = files.validate(Definition, content, str(path))
    if not definition.splits:
        if split:
            raise ValueError(f"{definition.title} has no choice of 'split'")
        return definition
    split = split or definition.split or next(iter(definition.splits))
    require_choice("split", split, definition.splits)
    content = files.overlay(content, definition.splits[split] | {"split": split})
    return files.validate(Definition, content, str(path))


def _data_path(run: BenchmarkRun, definition: Definition) -> Path | None:
    if definition.cases:
        if run.data:
            raise ValueError("'data' is not needed: the definition's 'cases' names the files")
        files.require_path(Path(definition.cases), folder=False)
        return Path(definition.cases)
    if not run.data:
        raise ValueError("the key 'data' is missing. Give the data folder, or 'demo'.")
    if run.data == files.DEMO:
        return None
    data = Path(run.data)
    if data.is_file() or (data.name == "download" and not data.exists()):
        raise ValueError("'data' must be a folder. Download and unpack the data set first.")
    files.require_path(data, folder=True)
    return data


def _evaluation(definition: Definition, run: BenchmarkRun) -> Evaluation:
    evaluation = definition.evaluation or "cross_validation"
    if definition.cases and "split" in read_table(Path(definition.cases), ["case"], ["split"]):
        if definition.evaluation not in (None, "test_set"):
            raise ValueError(f"{definition.cases} has a 'split' column, which {evaluation} ignores")
        evaluation = "test_set"
    if run.folds and evaluation != "cross_validation":
        raise ValueError("'folds' has no effect here, since a test set is scored")
    return evaluation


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


def _check_method(method: AnyMethod, task: AnyTask, benchmark: Benchmark) -> None:
    if isinstance(method, Predictions):
        _check_predictions(method, task, benchmark)
        return
    if task.kind not in BASELINES[method.baseline]:
        suited = ", ".join(name for name, kinds in BASELINES.items() if task.kind in kinds)
        raise ValueError(f"'{method.baseline}' does no {task.kind}. Choose from: {suited}.")
    if isinstance(method, Network):
        sides(method.size or [1], benchmark.definition.modality)
    else:
        _check_trivial(method, task)


def _check_trivial(method: Trivial, task: AnyTask) -> None:
    if method.label and method.baseline != "constant":
        raise ValueError("only the baseline 'constant' takes a 'label'")
    if isinstance(task, Measurement):
        if method.baseline == "line" and not task.covariate:
            raise ValueError("'line' needs a 'covariate' in the task's definition")
        return
    labels = [0, *task.labels] if isinstance(task, Segmentation) else range(len(task.classes))
    require_choice("label", str(method.label), map(str, labels))


def _check_predictions(method: Predictions, task: AnyTask, benchmark: Benchmark) -> None:
    if not files.is_demo(method.predictions):
        files.require_path(Path(method.predictions), folder=isinstance(task, Segmentation))
    elif benchmark.data is None:
        require_choice("team", method.predictions, (f"demo:{team}" for team in DEMO_TEAMS))
    else:
        raise ValueError(f"'{method.predictions}' is a made-up team, which needs 'data: demo'")
    if method.trained_on is None and benchmark.definition.evaluation != "test_set":
        raise ValueError(
            "there is no official test set, so this method may have trained on the cases that "
            "are scored. State 'trained_on': other_data, other_folds or these_cases."
        )
    _check_positive(method.positive, task)


def _check_positive(positive: str | None, task: AnyTask) -> None:
    if not isinstance(task, Classification) or len(task.classes) > 2:
        if positive:
            raise ValueError("'positive' is for tasks with two classes")
    elif positive:
        require_choice("class", positive.casefold(), (name.casefold() for name in task.classes))
    elif task.ask_positive:
        raise ValueError(
            "sources disagree on this task's positive class. State 'positive', the class that "
            f"the probabilities are of: {' or '.join(task.classes)}."
        )
