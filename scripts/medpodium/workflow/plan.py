"""What each rule is told. A job reruns when its `params` change, so each gets only its share.

No `params` hold a path, since a folder may move. Paths reach the scripts through `locations`, and
digests of the files' content stand for them.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from medpodium.config.files import is_demo
from medpodium.config.methods import BASELINE_TABLE, Network, Predictions
from medpodium.config.resolve import Benchmark, Config
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.data.inventory import Source, take_inventory
from medpodium.data.table import require_subgroups
from medpodium.io.digests import digest_of, digest_path

WORK = "results/work"


@dataclass(frozen=True)
class BenchmarkPlan:
    name: str
    benchmark: Benchmark
    config: Config

    @property
    def made_up(self) -> bool:
        return self.benchmark.data is None

    @property
    def data(self) -> Path:
        """The data folder, or the table of cases."""
        return self.benchmark.data or Path(WORK, self.name, "demo", "data")

    @property
    def folds(self) -> int:
        """How many networks a baseline needs: one for each fold, or one for a test set."""
        definition = self.benchmark.definition
        return definition.folds if definition.evaluation == "cross_validation" else 1

    @property
    def trains(self) -> bool:
        methods = (method for task in self.benchmark.methods.values() for method in task.values())
        return any(isinstance(method, Network) for method in methods)

    def task(self, name: str) -> AnyTask:
        return self.benchmark.definition.tasks[name]

    def source(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        return {
            "layout": definition.layout,
            "split": definition.split,
            "tasks": {name: task.outline() for name, task in definition.tasks.items()},
            "required": sorted(self.benchmark.methods),
        }

    @cached_property
    def data_digest(self) -> str:
        """A digest of all that the reader finds."""
        if self.made_up:
            return ""
        cases = take_inventory(self.data, Source.model_validate(self.source()))
        require_subgroups(self.benchmark.subgroups, cases)
        return digest_of(list(cases), *("\0".join(cases[column].tolist()) for column in cases))

    def check_files(self) -> None:
        """Read the layout and list the submissions now, so that a fault shows before any job."""
        _ = self.data_digest, self.submissions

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

    def answers(self, task: str, name: str) -> Path:
        """The folder of a baseline's predictions. Its name says which rule fills it."""
        is_network = isinstance(self.benchmark.methods[task][name], Network)
        folder = Path(WORK, self.name, "tasks", task, "methods", name)
        return folder / ("predictions" if is_network else "guesses")

    def predictions(self, task: str, name: str) -> Path:
        """The table or folder that a method's scoring reads."""
        method = self.benchmark.methods[task][name]
        masks = isinstance(self.task(task), Segmentation)
        if not isinstance(method, Predictions):
            return self.answers(task, name) / ("" if masks else BASELINE_TABLE)
        if not is_demo(method.predictions):
            return Path(method.predictions)
        team = method.predictions.partition(":")[2]
        return self.data.parent / "submissions" / task / (team if masks else f"{team}.csv")

    @cached_property
    def submissions(self) -> dict[tuple[str, str], dict[str, Any]]:
        """What scoring depends on of each ready-made submission, by task and method."""
        return {
            (task, name): {"digest": _digest(method.predictions), "positive": method.positive}
            for task, entered in self.benchmark.methods.items()
            for name, method in entered.items()
            if isinstance(method, Predictions)
        }

    def ranking(self, task: str) -> dict[str, Any]:
        methods = self.benchmark.methods[task]
        return {
            "task": self.task(task).model_dump(mode="json"),
            "methods": sorted(methods),
            "unranked": sorted(name for name, method in methods.items() if not method.competes),
            "subgroups": self.benchmark.subgroups,
            "made_up": self.made_up,
            "seed": self.config.seed,
            "resamples": self.config.resamples,
        }

    def description(self) -> dict[str, Any]:
        """All that the report may say of the benchmark, its tasks and their methods."""
        methods = {
            task: {
                name: method.model_dump(exclude={"predictions"})
                for name, method in sorted(entered.items())
            }
            for task, entered in self.benchmark.methods.items()
        }
        definition = self.benchmark.definition.model_dump(mode="json", exclude={"cases", "splits"})
        facts = {"made_up": self.made_up, "trains": self.trains}
        return {"definition": definition, "methods": methods} | facts

    def locations(self) -> dict[str, Any]:
        predictions = {
            task: {name: str(self.predictions(task, name)) for name in entered}
            for task, entered in self.benchmark.methods.items()
        }
        folder = self.data.parent if self.benchmark.definition.cases else self.data
        return {"source": str(self.data), "data": str(folder), "predictions": predictions}


def _digest(predictions: str) -> str:
    return predictions if is_demo(predictions) else digest_path(Path(predictions))


def plan_run(config: Config) -> dict[str, BenchmarkPlan]:
    return {name: BenchmarkPlan(name, each, config) for name, each in config.benchmarks.items()}
