"""What the rules that run ONNX files, Python classes and commands are told."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from medpodium.config.command_line import named_paths, program_of
from medpodium.config.method import BaseMethod
from medpodium.config.model_file import model_source, program_files
from medpodium.config.outside import Command, Onnx, PythonClass, Runnable
from medpodium.io.digests import UNREADABLE, digest_files, digest_of
from medpodium.io.errors import FileError
from medpodium.io.onnx import read_graph
from medpodium.workflow.plan import BenchmarkPlan


def told(plans: dict[str, BenchmarkPlan], path: str) -> dict[str, Any]:
    """What holds paths, and so reaches the scripts through `config`."""
    methods = {
        name: {
            task: {
                key: entry.method.model_dump(mode="json")
                for key, entry in entries.items()
                if isinstance(entry.method, Runnable)
            }
            for task, entries in plan.entries.items()
        }
        for name, plan in plans.items()
    }
    # Of the user's variables only the names, since Snakemake's own report shows the config.
    return {"methods": methods, "usual": sorted(os.environ), "path": path}


def environment_of(method: BaseMethod, default: Path) -> str | None:
    """The file of the conda environment that the method's process needs, if it needs one."""
    own = getattr(method, "environment", None)
    return own or (str(default) if isinstance(method, PythonClass) else None)


def further_inputs(plan: BenchmarkPlan, task: str, key: str) -> dict[str, list[str]]:
    method = plan.entries[task][key].method
    has_environment = environment_of(method, Path()) is not None
    return {
        "listing": [str(plan.work / "inputs" / "index.csv")] * method.needs_inputs,
        "noted": [str(plan.folder(task, key) / "environment.json")] * has_environment,
    }


def job(plan: BenchmarkPlan, task: str, key: str, default: Path) -> dict[str, Any]:
    method, definition = plan.entries[task][key].method, plan.benchmark.definition
    assert isinstance(method, Runnable)
    environment = environment_of(method, default)
    return {
        "task": plan.task(task).outline(),
        "modality": definition.modality,
        "is_feta": definition.layout == "feta",
        "files": max(len(definition.channels), 1),
        "seed": plan.config.seed,
        "digest": digest_of(content_digest(method), environment and _digest(Path(environment))),
    }


def content_digest(method: Runnable) -> str:
    """A digest of the settings and the files on which its answers depend."""
    settings = {k: v for k, v in method.settings.items() if k not in method.BESIDE_ANSWERS}
    return digest_of(settings, _content(method))


def _content(method: Runnable) -> list[Any]:
    if isinstance(method, PythonClass):
        source, part = model_source(Path(method.python))
        return [_digest(source), part]
    if isinstance(method, Onnx):
        files = [Path(method.onnx)]
        with suppress(FileError):  # the job says why
            files += [files[0].parent / name for name in read_graph(files[0]).data_files]
        return list(map(_digest, files))
    assert isinstance(method, Command)
    folder = Path(os.path.normpath(method.folder))
    named = [_digest(path) for path in named_paths(method.line, folder)]
    program = program_of(method.line)
    on_path = program and "/" not in program and not method.environment and shutil.which(program)
    is_runnable = program and os.access(folder / program, os.X_OK)
    further = [_digest(Path(path)) for path in [*method.files, on_path or ""] if path]
    return [method.line.replace(f"{folder}/", ""), named, is_runnable, further]


def _digest(path: Path) -> str:
    """Of all the files, where `digest_path` takes only a folder's images."""
    try:
        if path.is_dir():
            names = [name for name in program_files(path) if (path / name).is_file()]
            return digest_of(digest_files(path, names))
        return digest_files(path.parent, [path.name])[path.name]
    except (FileError, OSError):
        return UNREADABLE
