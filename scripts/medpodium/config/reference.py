"""The page of settings and the schemas, made from the models."""

import json
from pathlib import Path

from pydantic import BaseModel

from medpodium.config import derived, download, methods, networks, outside, recipes, roi, run, tasks
from medpodium.config.base import fixed_words, keys_of
from medpodium.config.definition import Definition

_INTRODUCTION = """\
# Settings

Every key of a config and of a benchmark's definition. [config.md](config.md) shows them in use.
Editors can check files against `config/config.schema.json` and `config/definition.schema.json`.
This page and the schemas are written by `python -m medpodium.config.reference`.
"""
_SECTIONS: dict[str, type[BaseModel]] = {
    "Config": run.Run,
    "Config: a benchmark": run.BenchmarkRun,
    "Config: `roi`": roi.Roi,
    "Config: a task": run.TaskRun,
    "Method: ready-made predictions": methods.Predictions,
    "Method: trivial baseline": methods.Trivial,
    "Method: network": networks.Network,
    "Method: a network's `augment`": recipes.Augmentation,
    "Method: ONNX file": outside.Onnx,
    "Method: Python class": outside.PythonClass,
    "Method: command": outside.Command,
    "Method: ensemble": derived.Ensemble,
    "Method: baseline on another's masks": derived.FromMasks,
    "Definition": Definition,
    "Definition: `download`": download.Download,
    "Definition: one of `files`": download.WebFile,
    "Definition: any task": tasks.BaseTask,
    "Definition: classification": tasks.Classification,
    "Definition: segmentation": tasks.Segmentation,
    "Definition: measurement": tasks.Measurement,
    "Definition: one of `other_protocols`": tasks.Protocol,
    "Definition: `published`": tasks.Published,
}


def generated_files() -> dict[str, str]:
    """Each file's text, by its path in the checkout."""
    schemas: dict[str, type[BaseModel]] = {"config": run.Run, "definition": Definition}
    page = "\n".join([_INTRODUCTION, *(_section(*section) for section in _SECTIONS.items())])
    return {"docs/settings.md": page} | {
        f"config/{name}.schema.json": json.dumps(model.model_json_schema(), indent=1) + "\n"
        for name, model in schemas.items()
    }


def _section(title: str, model: type[BaseModel]) -> str:
    is_kind_of_task = tasks.BaseTask in model.__bases__
    rows = [f"## {title}", "", "| Key | Default | Means |", "|---|---|---|"]
    for name, field in keys_of(model).items():
        if is_kind_of_task and name not in model.__annotations__:
            continue
        if field.is_required() or name == "kind":
            default = "by kind" if model is tasks.BaseTask else "required"
        elif field.default in (None, "", [], {}):
            default = ""
        else:
            default = "`" + json.dumps(field.default).replace('"', "") + "`"
        means = " ".join(
            str(field.description or tasks.BaseTask.model_fields[name].description).split()
        )
        choices = ", ".join(f"`{word}`" for word in fixed_words(field.annotation))
        takes = f" Takes {choices}." if choices else ""
        rows.append(f"| `{name}` | {default} | {means}{takes} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
