"""What the rules that train and run networks are told."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from medpodium.config.architectures import is_file
from medpodium.config.method import Setting
from medpodium.config.networks import Network
from medpodium.config.recipes import Recipe
from medpodium.io.digests import digest_path
from medpodium.workflow.plan import BenchmarkPlan


def _entered(plan: BenchmarkPlan, task: str, key: str) -> tuple[Network, Setting]:
    method = plan.entries[task][key].method
    assert isinstance(method, Network)
    return method, Setting(plan.benchmark.definition, task, plan.made_up)


def trainee(plan: BenchmarkPlan, task: str, key: str, device: str) -> dict[str, Any]:
    """For both rules. The design lacks the keys that may hold paths, which `sources` has."""
    method, setting = _entered(plan, task, key)
    starts = [method.weights or "none", method.encoder_weights or "published"]
    return {
        "design": method.design(setting).model_dump(mode="json", exclude=Network.PATHS),
        "origin": [
            Path(method.baseline).name,
            *("file" if is_file(start) else start for start in starts),
            *map(digest_path, method.files()),
        ],
        "task": setting.task.outline(),
        "modality": setting.benchmark.modality,
        "size": method.working_size(setting),
        "device": device,
        "threads": method.cpu_threads,
        "compile": method.compile,
    }


def course(plan: BenchmarkPlan, task: str, key: str) -> dict[str, Any]:
    method, setting = _entered(plan, task, key)
    # Mirrored passes are the business of inference, and no reason to train again.
    phases = [replace(phase, mirror=False) for phase in method.phases(setting)]
    return {
        "task_name": task,
        "phases": TypeAdapter(list[Recipe]).dump_python(phases, mode="json"),
        "seed": method.seeds[0] if method.seeds else plan.config.seed,
    }


def learns(plan: BenchmarkPlan, task: str, key: str) -> bool:
    """Or else its job only takes over the weights, for which it need not wait for a GPU."""
    method, setting = _entered(plan, task, key)
    return bool(method.phases(setting))


def inference(plan: BenchmarkPlan, task: str, key: str) -> dict[str, Any]:
    method, setting = _entered(plan, task, key)
    recipe = method.full_recipe(setting)
    return {
        "precision": method.precision,
        "mirrors": recipe.augment.flip_axes if recipe.mirror else [],
    }


def fetched(plan: BenchmarkPlan, task: str, key: str) -> list[str]:
    """The note on an entry's weights from the hub, if it starts from any."""
    method = plan.entries[task][key].method
    if not isinstance(method, Network) or method.start == "none" or is_file(method.start):
        return []
    return [f"{plan.folder(task, key)}/fetched.json"]


def sources(plan: BenchmarkPlan) -> dict[str, dict[str, dict[str, str | None]]]:
    """Each network's keys that may hold paths, by task and entry."""
    return {
        task: {
            key: entry.method.model_dump(include=Network.PATHS)
            for key, entry in entries.items()
            if isinstance(entry.method, Network)
        }
        for task, entries in plan.entries.items()
    }
