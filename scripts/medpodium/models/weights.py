"""The pipeline's own files of weights, which also say what each output stands for."""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from medpodium.config.tasks import AnyTask, Classification, Segmentation
from medpodium.io.errors import FileError, some
from medpodium.io.folders import whole_file
from medpodium.models.networks.tensors import load_strictly, read_tensors, under
from medpodium.models.trainee import Model

_OUTPUTS = "medpodium.outputs"  # the only key of the metadata, whose order would be random


def save_weights(model: Model, task: AnyTask, path: Path) -> None:
    # Copies, since safetensors takes neither the channels-last layout nor shared tensors.
    plain = torch.contiguous_format
    tensors = {
        key: each.cpu().clone(memory_format=plain) for key, each in model.state_dict().items()
    }
    with whole_file(path) as draft:
        save_file(tensors, draft, {_OUTPUTS: json.dumps(_output_names(task))})


def take_as_trained(model: Model, task: AnyTask, path: Path) -> None:
    """Make sure that the outputs of a network that learns no more are read as they were meant."""
    _require_same_order(task, path)
    if task.kind == "measurement":  # its outputs are departures from what was usual in training
        if not (offsets := under("objective.", read_tensors(path))):
            cause = "was not trained here, so its outputs have no known unit. Give 'epochs'"
            raise FileError(path, cause)
        load_strictly(model.objective, offsets, path, "the task's quantities")


def _output_names(task: AnyTask) -> list[str]:
    if isinstance(task, Segmentation):
        return [task.labels[label] for label in sorted(task.labels)]
    return task.classes if isinstance(task, Classification) else task.truth


def _require_same_order(task: AnyTask, path: Path) -> None:
    """Other words for the same classes are fine. One word in two places is not."""
    if path.suffix.lower() != ".safetensors":
        return
    with safe_open(path, "pt") as file:
        learnt = json.loads((file.metadata() or {}).get(_OUTPUTS, "[]"))
    wanted = [name.casefold() for name in _output_names(task)]
    for place, name in enumerate(learnt):
        if name.casefold() in wanted and wanted[place : place + 1] != [name.casefold()]:
            raise FileError(
                path,
                f"was trained on {some(learnt)}, in that order, and the task has '{name}' in "
                "another place. Put the task's in the same order, or give 'epochs'",
            )
