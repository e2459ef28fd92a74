"""What a job asks a cluster for, from the size of its benchmark.

The figures are several times what a CPU core of today takes. A job that still runs out is tried
again with twice as much, and the costly ones go on from where they stopped.
"""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from medpodium.config.method import Setting
from medpodium.config.networks import Network
from medpodium.config.outside import Runnable
from medpodium.workflow.plan import BenchmarkPlan

_LEAST_MINUTES, _MOST_MINUTES = 10, 24 * 60
_SMALL_SECONDS, _SMALL_MB = 120, 4000  # a job below both may run on the login node
_SAMPLED_FILES = 100
_UNPACKED = 40  # an image that is being worked on takes so many times its file's size
_TRAINING_SECONDS = {"cpu": 2e-5, "cuda": 2e-7}  # for one pixel or voxel of one case
_INFERENCE_SHARE = 0.25  # of that

# Rules that read images or masks: seconds for each MB of images, and how many are open at once.
_READERS = {
    "check_truth": (0.1, 4),
    "derive": (0.5, 10),
    "find_copies": (1.0, 8),
    "find_globes": (4.0, 30),
    "guess": (0.1, 1),
    "preprocess": (1.0, 8),
    "score": (0.2, 4),
    "score_shard": (0.2, 4),
    "train_detector": (0.0, 30),
}
_OF_MASKS = ("check_truth", "guess", "score")  # which read only tables in other tasks
_OF_ALL_METHODS = ("rank", "report", "report_cases")
_ALWAYS_LOCAL = ("download", "fetch_weights", "fetch_detector")  # nodes may have no network
_NEVER_LOCAL = ("train", "predict", "predict_shard", "run_method", "run_shard", "train_detector")


class Size(NamedTuple):
    cases: int
    file_mb: float  # of a typical image


_MADE_UP, _NOT_YET_KNOWN = Size(100, 0.05), Size(20_000, 1)


class Need(NamedTuple):
    mb: float
    seconds: float

    def memory_mb(self, attempt: int) -> int:
        return math.ceil(self.mb / 500) * 500 * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return min(round(_LEAST_MINUTES + self.seconds / 60) * 2 ** (attempt - 1), _MOST_MINUTES)


def need_of(
    rule: str, plans: Mapping[str, BenchmarkPlan], job: Mapping[str, str], device: str
) -> Need:
    """`job` holds the wildcards. One that names no benchmark or task needs what all of them do."""
    needs = [
        _need(rule, plan, task, job.get("method"), device)
        for name, plan in plans.items()
        for task in plan.entries
        if job.get("benchmark", name) == name and job.get("task", task) == task
    ]
    return Need(max(each.mb for each in needs), max(each.seconds for each in needs))


def local_rules(rules: Iterable[str], plans: Mapping[str, BenchmarkPlan]) -> list[str]:
    """Those that download, and those whose every job is over before a cluster would start it."""
    needs = {rule: need_of(rule, plans, {}, "cpu") for rule in rules if rule not in _NEVER_LOCAL}
    small = [r for r, n in needs.items() if n.seconds <= _SMALL_SECONDS and n.mb <= _SMALL_MB]
    return [*_ALWAYS_LOCAL, *small]


def _need(rule: str, plan: BenchmarkPlan, task: str, key: str | None, device: str) -> Need:
    size, shards = _size(plan), plan.benchmark.shards
    share = size.cases / shards if rule.endswith("_shard") else size.cases
    method = plan.entries[task][key].method if key else None
    if isinstance(method, Network) and rule in _NEVER_LOCAL:
        setting = Setting(plan.benchmark.definition, task, plan.made_up)
        positions, training = math.prod(method.working_size(setting)), rule == "train"
        passes = (
            sum(each.epochs for each in method.phases(setting)) if training else _INFERENCE_SHARE
        )
        memory = method.memory_mb * (1 + training) + 0.01 * size.cases
        return Need(memory, share * passes * positions * _TRAINING_SECONDS[device])
    if isinstance(method, Runnable) and rule in _NEVER_LOCAL:
        seconds = min(method.seconds_per_case, 2 + 20 * size.file_mb)
        return Need(8000 + _UNPACKED * size.file_mb, share * seconds)
    methods = len(plan.entries[task]) if rule in _OF_ALL_METHODS else 0
    tables = Need(1000 + 5e-4 * size.cases * (20 + methods), 1e-4 * size.cases * (5 + methods))
    has_masks = plan.task(task).kind == "segmentation"
    if rule not in _READERS or (rule in _OF_MASKS and not has_masks):
        return tables
    seconds_a_mb, at_once = _READERS[rule]
    seconds = share * (0.003 + seconds_a_mb * size.file_mb)
    if rule == "find_copies":
        seconds += 2e-8 * size.cases**2  # all pairs
    elif rule == "train_detector" and plan.benchmark.roi:
        seconds += 2 * plan.benchmark.roi.steps
    return Need(tables.mb + at_once * (100 + _UNPACKED * size.file_mb), tables.seconds + seconds)


def _size(plan: BenchmarkPlan) -> Size:
    """Snakemake asks again when a job is ready, by which time the data is listed."""
    inventory = plan.work / "inventory.csv"
    if plan.made_up:
        return _MADE_UP
    if not inventory.exists():
        return _NOT_YET_KNOWN
    return _measure(inventory, inventory.stat().st_mtime_ns, plan.data.locations()["data"])


@cache
def _measure(inventory: Path, changed: int, data: str) -> Size:
    listed = pd.read_csv(inventory, usecols=["case", "image"], dtype=str, keep_default_na=False)
    names = listed.drop_duplicates("case")["image"]
    files = [Path(data, name) for name in names[:: len(names) // _SAMPLED_FILES + 1]]
    sizes = [file.stat().st_size / 1e6 for file in files if file.is_file()]
    return Size(len(names), sum(sizes) / max(len(sizes), 1))
