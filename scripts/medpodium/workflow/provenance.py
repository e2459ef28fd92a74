"""What a run is made of, as far as its plan can tell. It holds names and digests, and no path."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from medpodium import __version__
from medpodium.config.command_line import program_of
from medpodium.config.method import BaseMethod
from medpodium.config.networks import Network
from medpodium.config.outside import Command, Runnable
from medpodium.config.paths import DEMO
from medpodium.config.roi import HUB
from medpodium.io.digests import digest_file, digest_of, digest_path
from medpodium.workflow import outside, training
from medpodium.workflow.code import code_digest
from medpodium.workflow.plan import BenchmarkPlan
from medpodium.workflow.root import ROOT


def planned(plans: Mapping[str, BenchmarkPlan], device: str, snakemake: str) -> dict[str, Any]:
    config = next(iter(plans.values())).config
    return {
        "medpodium": __version__,
        "code": _code(),
        "snakemake": snakemake,
        "environments": _environments(plans, device),
        "config": {
            "seed": config.seed,
            "resamples": config.resamples,
            "device": device,
            "benchmarks": {name: _resolved(plan) for name, plan in plans.items()},
        },
        "weights": dict(given for plan in plans.values() for given in _given_detector(plan)),
        "methods": [
            {"benchmark": name, "task": task, "method": entry.name, "run": entry.run}
            | _ingredients(plan, task, key)
            for name, plan in plans.items()
            for task, entries in plan.entries.items()
            for key, entry in entries.items()
        ],
    }


def weights_files(plans: Mapping[str, BenchmarkPlan]) -> list[str]:
    """The weights that rules train, and their notes on those that they fetch."""
    files = []
    for plan in plans.values():
        for task, entries in plan.entries.items():
            for key, entry in entries.items():
                folds = range(plan.folds if isinstance(entry.method, Network) else 0)
                files += [f"{plan.folder(task, key)}/fold{fold}.safetensors" for fold in folds]
                files += training.fetched(plan, task, key)
    return files


def _given_detector(plan: BenchmarkPlan) -> Iterator[tuple[str, str]]:
    """The user's own file of a detector's weights, which no rule writes, with its digest."""
    source = plan.benchmark.roi.source if plan.benchmark.roi else None
    if source and not source.startswith(HUB):
        yield f"{plan.name}/detector, from {Path(source).name}", digest_path(Path(source))


def _code() -> str:
    """A digest of all the code that rules run."""
    rules = [ROOT / "Snakefile", *sorted(ROOT.glob("rules/*.smk"))]
    scripts = sorted(ROOT.glob("scripts/*.py"))
    return digest_of(list(map(digest_file, rules)), list(map(code_digest, scripts)))


def _environments(plans: Mapping[str, BenchmarkPlan], device: str) -> dict[str, str]:
    """The digest of each file under envs/ that the run uses."""
    used = {"tables", "imaging", "report"}
    for plan in plans.values():
        methods = [entry.method for entries in plan.entries.values() for entry in entries.values()]
        if any(isinstance(method, Network) for method in methods):
            used.add("cuda" if device == "cuda" else "torch")
        if any(outside.environment_of(method, ROOT) == str(ROOT) for method in methods):
            used.add("torch")
        if plan.benchmark.roi:
            used.add("detector")
        if any(not isinstance(each.origin, Path) for each in plan.data.deliveries.values()):
            used.add("download")
    return {name: digest_file(ROOT / "envs" / f"{name}.yaml") for name in sorted(used)}


def _resolved(plan: BenchmarkPlan) -> dict[str, Any]:
    benchmark, data = plan.benchmark, plan.benchmark.data
    boxes = benchmark.roi and benchmark.roi.boxes
    origin = "download" if data.origin and not isinstance(data.origin, Path) else data.origin
    return {
        "data": "demo" if plan.made_up else _name(origin),
        "test": data.test and "private",  # even its name may say too much
        "roi": benchmark.roi and _without_paths(benchmark.roi.model_dump(), {"weights", "boxes"}),
        "boxes": digest_path(Path(boxes)) if boxes and boxes != DEMO else None,
        "subgroups": benchmark.subgroups,
        "definition": plan.description()["definition"],
        "tasks": {
            task: {name: _settings(method) for name, method in methods.items()}
            for task, methods in benchmark.methods.items()
        },
    }


def _settings(method: BaseMethod) -> dict[str, Any]:
    settings = method.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(method, Command):
        del settings["folder"]
        # The rest of the line may hold a password. The method's digest covers it.
        settings["command"] = f"{Path(program_of(method.line) or '').name} …".lstrip()
    return _without_paths(settings, method.PATHS)


def _without_paths(settings: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: _name(value) if key in keys else value for key, value in settings.items()}


def _name(path: Any) -> Any:
    """Only the last part of a path, since its folder may move and is nobody else's business."""
    if isinstance(path, list):
        return [_name(each) for each in path]
    return path and re.sub(r"^/.*/(?=.)", "", str(path))


def _own_name(path: Path, among: list[Path]) -> str:
    """A file's name, with only as many of its folders as tell it from the others."""
    others, count = [each.parts for each in among if each != path], 1
    while any(parts[-count:] == path.parts[-count:] for parts in others):
        count += 1
    return str(Path(*path.parts[-count:]))


def _ingredients(plan: BenchmarkPlan, task: str, key: str) -> dict[str, Any]:
    """The digest of what the user gave for a method, and how a network is trained."""
    method = plan.entries[task][key].method
    if isinstance(method, Network):
        course = training.course(plan, task, key)
        paths = method.files()
        files = {_own_name(path, paths): digest_path(path) for path in paths}
        return {"seed": course["seed"], "training": course["phases"], "files": files}
    if isinstance(method, Runnable):
        return {"digest": outside.content_digest(method)}
    digest = plan.submission(task, key)["digest"]
    return {"digest": digest} if digest else {}
