"""What each rule is told. A job reruns when its `params` change, so each gets only its share.

No `params` hold a path, since a folder may move. Paths reach the scripts through `locations`, and
digests of the files' content stand for them.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from medpodium.config.method import BASELINE_TABLE, BaseMethod
from medpodium.config.methods import Predictions
from medpodium.config.paths import is_demo
from medpodium.config.resolve import Benchmark, Config
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.digests import digest_path
from medpodium.workflow.sources import DataPlan

WORK = "results/work"


class Entry(NamedTuple):
    """One run of one method, which a `{method}` wildcard stands for."""

    name: str
    run: str  # blank unless the method has several
    method: BaseMethod
    team: bool = False  # from `submissions`, so that no fault of its own may stop the run


@dataclass(frozen=True)
class BenchmarkPlan:
    name: str
    benchmark: Benchmark
    config: Config

    @property
    def made_up(self) -> bool:
        return self.benchmark.data.made_up

    @property
    def work(self) -> Path:
        return Path(WORK, self.name)

    @cached_property
    def data(self) -> DataPlan:
        return DataPlan(self.benchmark, self.work)

    @property
    def folds(self) -> int:
        """How many networks a baseline needs: one for each fold, or one for a test set."""
        definition = self.benchmark.definition
        return definition.folds if definition.evaluation == "cross_validation" else 1

    @cached_property
    def entries(self) -> dict[str, dict[str, Entry]]:
        """Each task's runs, in the order of their methods' names, by the name of their folder."""
        return {
            task: {
                f"{name}@{run}" if run else name: Entry(name, run, each)
                for name, method in sorted(methods.items())
                for run, each in method.runs().items()
            }
            for task, methods in self.benchmark.methods.items()
        }

    @property
    def prepares(self) -> bool:
        """Whether images are turned into model inputs."""
        methods = (method for task in self.benchmark.methods.values() for method in task.values())
        return any(method.needs_inputs for method in methods)

    def task(self, name: str) -> AnyTask:
        return self.benchmark.definition.tasks[name]

    def check_files(self) -> None:
        """Read the layout and list the submissions now, so that a fault shows before any job."""
        _ = self.data.digest, self.submissions

    def splitting(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        tasks = {name: self.task(name).outline("counts") for name in sorted(self.benchmark.methods)}
        settings = definition.model_dump(include={"evaluation", "folds", "test_share"})
        return settings | {"seed": self.config.seed, "tasks": tasks}

    def model_input(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        return {"modality": definition.modality, "input_size": definition.size}

    def scoring(self, task: str) -> dict[str, Any]:
        return self.task(task).outline("regions", "tolerance_mm")

    def folder(self, task: str, key: str) -> Path:
        """Where an entry's jobs write."""
        return self.work / "tasks" / task / "methods" / key

    def answers(self, task: str, key: str) -> Path | None:
        """The folder that a rule fills with an entry's predictions, unless they are ready-made."""
        method = self.entries[task][key].method
        return None if isinstance(method, Predictions) else self.folder(task, key) / method.ANSWERS

    def predictions(self, task: str, key: str) -> Path:
        """The table or folder that an entry's scoring reads."""
        method = self.entries[task][key].method
        masks = isinstance(self.task(task), Segmentation)
        if not isinstance(method, Predictions):
            return self.folder(task, key) / method.ANSWERS / ("" if masks else BASELINE_TABLE)
        if not is_demo(method.predictions[0]):
            return Path(method.predictions[0])
        team = method.predictions[0].partition(":")[2]
        return self.work / "demo" / "submissions" / task / (team if masks else f"{team}.csv")

    @cached_property
    def submissions(self) -> dict[tuple[str, str], dict[str, Any]]:
        """What scoring depends on beside its input files, by task and entry."""
        return {
            (task, key): {
                "digest": _digest(entry.method),
                "positive": getattr(entry.method, "positive", None),
                "team": entry.team,
            }
            for task, entries in self.entries.items()
            for key, entry in entries.items()
        }

    def ranking(self, task: str) -> dict[str, Any]:
        methods = self.benchmark.methods[task]
        return {
            "task": self.task(task).model_dump(mode="json"),
            "methods": [entry.name for entry in self.entries[task].values()],
            "runs": [entry.run for entry in self.entries[task].values()],
            "teams": sorted({entry.name for entry in self.entries[task].values() if entry.team}),
            "skipped": [],
            "unranked": sorted(name for name, method in methods.items() if not method.competes),
            "subgroups": self.benchmark.subgroups,
            "made_up": self.made_up,
            "seed": self.config.seed,
            "resamples": self.config.resamples,
        }

    def description(self) -> dict[str, Any]:
        """All that the report may say of the benchmark, its tasks and their methods."""
        methods = {
            task: {name: _describe(method) for name, method in sorted(entered.items())}
            for task, entered in self.benchmark.methods.items()
        }
        entries = {
            task: {
                key: {"name": entry.name, "run": entry.run, "team": entry.team}
                for key, entry in entered.items()
            }
            for task, entered in self.entries.items()
        }
        definition = self.benchmark.definition.model_dump(mode="json", exclude={"cases", "splits"})
        facts = {"made_up": self.made_up, "prepares": self.prepares, "folds": self.folds}
        return {"definition": definition, "methods": methods, "entries": entries} | facts

    def locations(self) -> dict[str, Any]:
        """Paths for the scripts. Those of entries are by task, then by the entry's folder name."""
        places = {"predictions": self.predictions, "folders": self.folder, "answers": self.answers}
        return self.data.locations() | {
            kind: {
                task: {key: str(place(task, key) or "") for key in entries}
                for task, entries in self.entries.items()
            }
            for kind, place in places.items()
        }


def _describe(method: BaseMethod) -> dict[str, Any]:
    described = method.model_dump(mode="json", include={"baseline", "trained_on", "ranked"})
    if "baseline" in described:  # a user's own class is named by its file, whose folder is private
        described["baseline"] = re.sub(r".*/", "", described["baseline"])
    return described


def _digest(method: BaseMethod) -> str:
    if not isinstance(method, Predictions):
        return ""
    path = method.predictions[0]
    return path if is_demo(path) else digest_path(Path(path))


def plan_run(config: Config) -> dict[str, BenchmarkPlan]:
    return {name: BenchmarkPlan(name, each, config) for name, each in config.benchmarks.items()}
