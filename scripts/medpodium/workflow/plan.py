"""What each rule is told. A job reruns when its `params` change, so each gets only its share.

No `params` hold a path, since a folder may move. Paths reach the scripts through `locations`, and
digests of the files' content stand for them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from medpodium.config.base import MOST_METHODS
from medpodium.config.method import BASELINE_TABLE, UNPACKED, BaseMethod
from medpodium.config.methods import Predictions
from medpodium.config.outside import Runnable
from medpodium.config.paths import is_demo
from medpodium.config.resolve import Benchmark, Config
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.digests import digest_files, digest_of, digest_path
from medpodium.io.errors import FileError, InputError
from medpodium.io.folders import is_folder, list_files
from medpodium.io.submitted import answer_files, split_at_archive
from medpodium.workflow.entries import Entry, list_entries, sources_of
from medpodium.workflow.sources import DataPlan

WORK = "results/work"


@dataclass(frozen=True)
class BenchmarkPlan:
    name: str
    benchmark: Benchmark
    config: Config
    _submissions: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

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
        return {task: list_entries(self.benchmark, task) for task in self.benchmark.entrants}

    @property
    def prepares(self) -> bool:
        """Whether images are turned into model inputs."""
        methods = (method for task in self.benchmark.methods.values() for method in task.values())
        return bool(self.benchmark.roi) or any(method.needs_inputs for method in methods)

    def task(self, name: str) -> AnyTask:
        return self.benchmark.definition.tasks[name]

    def check_files(self) -> None:
        """Read the layout and list the submissions now, so that a fault shows before any job."""
        _ = self.data.digest
        for task, entries in self.entries.items():
            if len(entries) > MOST_METHODS:
                raise InputError(
                    f"{self.name}/{task} has {len(entries):,} methods, and at most {MOST_METHODS} "
                    "can be ranked. Each run of a method counts as one."
                )
            for key in entries:
                self.submission(task, key)

    def splitting(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        tasks = {name: self.task(name).outline("counts") for name in sorted(self.benchmark.methods)}
        settings = definition.model_dump(include={"evaluation", "folds", "test_share"})
        return settings | {"seed": self.config.seed, "tasks": tasks}

    def model_input(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        settings = definition.model_dump(include={"modality", "channels"})
        return settings | {"input_size": definition.size}

    def scoring(self, task: str) -> dict[str, Any]:
        return self.task(task).outline("regions", "tolerance_mm")

    def folder(self, task: str, key: str) -> Path:
        """Where an entry's jobs write."""
        return self.work / "tasks" / task / "methods" / key

    def answers(self, task: str, key: str) -> Path | None:
        """The folder that a rule fills with an entry's predictions, unless they lie ready."""
        method = self.entries[task][key].method
        if isinstance(method, Predictions) and not self.archive(task, key):
            return None
        return self.folder(task, key) / method.ANSWERS

    def archive(self, task: str, key: str) -> tuple[Path, Path] | None:
        """The archive of an entry's ready-made predictions, and their path in it."""
        method = self.entries[task][key].method
        if not isinstance(method, Predictions) or is_demo(method.predictions[0]):
            return None
        return split_at_archive(Path(method.predictions[0]))

    def predictions(self, task: str, key: str) -> Path:
        """The table or folder that an entry's scoring reads."""
        method = self.entries[task][key].method
        masks = isinstance(self.task(task), Segmentation)
        answers = self.folder(task, key) / method.ANSWERS
        if not isinstance(method, Predictions):
            return answers / ("" if masks else BASELINE_TABLE)
        if archive := self.archive(task, key):
            return answers / UNPACKED / archive[1]
        if not is_demo(method.predictions[0]):
            return Path(method.predictions[0])
        team = method.predictions[0].partition(":")[2]
        return self.work / "demo" / "submissions" / task / (team if masks else f"{team}.csv")

    def submission(self, task: str, key: str) -> dict[str, Any]:
        """What scoring an entry depends on, beside its rule's input files."""
        if (task, key) not in self._submissions:
            entry = self.entries[task][key]
            self._submissions[task, key] = {
                "digest": self._digest(task, key),
                "positive": getattr(entry.method, "positive", None),
                # What draws on a team's answers fails with them, and must stop no run either.
                "team": entry.team
                or any(self.submission(*source)["team"] for source in self.sources(task, key)),
            }
        return self._submissions[task, key]

    def _digest(self, task: str, key: str) -> str:
        """A digest of the files of ready-made predictions that the task reads."""
        entry = self.entries[task][key]
        if not isinstance(entry.method, Predictions):
            return ""
        if archive := self.archive(task, key):
            return digest_of(digest_path(archive[0]), str(archive[1]))
        if is_demo(entry.method.predictions[0]):
            return entry.method.predictions[0]
        path = Path(entry.method.predictions[0])
        if not is_folder(path):
            return digest_path(path)
        try:
            names = answer_files(list_files(path, ("",)), isinstance(self.task(task), Segmentation))
        except FileError as error:
            if not entry.team:
                raise
            return error.cause
        return digest_of(digest_files(path, names))

    def sources(self, task: str, key: str) -> list[tuple[str, str]]:
        return sources_of(self.entries, task, key)

    def derivation(self, task: str, key: str) -> dict[str, Any]:
        sources = self.sources(task, key)
        return {
            "method": self.entries[task][key].method.settings,
            "task": self.task(task).outline("covariate"),
            "source_task": self.task(sources[0][0]).outline(),
            "sources": [(*each, self.entries[each[0]][each[1]].name) for each in sources],
            "submissions": [self.submission(*source) for source in sources],
            "folds": self.folds,
        }

    def ranking(self, task: str) -> dict[str, Any]:
        methods = self.benchmark.methods[task]
        return {
            "task": self.task(task).model_dump(mode="json"),
            "methods": [entry.name for entry in self.entries[task].values()],
            "runs": [entry.run for entry in self.entries[task].values()],
            "teams": self.benchmark.entrants[task].teams,
            "skipped": self.benchmark.entrants[task].skipped,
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
                | {"blind": isinstance(entry.method, Runnable)}
                for key, entry in entered.items()
            }
            for task, entered in self.entries.items()
        }
        definition = self.benchmark.definition.model_dump(mode="json", exclude={"cases", "splits"})
        facts = {"made_up": self.made_up, "prepares": self.prepares, "folds": self.folds}
        return {"definition": definition, "methods": methods, "entries": entries} | facts

    def locations(self) -> dict[str, Any]:
        """Paths for the scripts. Those of entries are by task, then by the entry's folder name."""
        places: dict[str, Callable[[str, str], Path | None]] = {
            "predictions": self.predictions,
            "folders": self.folder,
            "answers": self.answers,
            "archives": lambda task, key: (self.archive(task, key) or [None])[0],
        }
        return self.data.locations() | {
            kind: {
                task: {key: str(place(task, key) or "") for key in entries}
                for task, entries in self.entries.items()
            }
            for kind, place in places.items()
        }


def _describe(method: BaseMethod) -> dict[str, Any]:
    described = method.model_dump(
        mode="json", include={"baseline", "ensemble", "trained_on", "ranked"}
    )
    if "baseline" in described:  # a user's own class is named by its file, whose folder is private
        described["baseline"] = re.sub(r".*/", "", described["baseline"])
    return described


def plan_run(config: Config) -> dict[str, BenchmarkPlan]:
    return {name: BenchmarkPlan(name, each, config) for name, each in config.benchmarks.items()}
