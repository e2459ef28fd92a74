"""Reading files of weights without running their code, and loading them strictly."""

import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from medpodium.io.errors import FileError, some
from medpodium.models.networks.pickles import read_early_module, read_pickle

Tensors = dict[str, torch.Tensor]

_NESTS = ("state_dict", "model_state_dict", "model")  # where checkpoints keep their tensors


def read_tensors(path: Path, early_modules: bool = False) -> Tensors:
    """The tensors of a safetensors file, a state dict or a checkpoint."""
    try:
        content = _read(path, early_modules)
    except pickle.UnpicklingError as error:
        raise FileError(
            path,
            "cannot be read as plain tensors, and opening it otherwise could run code. Save the "
            "network's state_dict() alone, with torch.save or safetensors",
        ) from error
    except Exception as error:  # a damaged pickle can raise anything
        cause = str(error).partition("\n")[0] or "it ends early"
        raise FileError(path, f"cannot be read as weights: {cause}") from error
    if isinstance(content, Mapping):
        nests = (content[key] for key in _NESTS if isinstance(content.get(key), Mapping))
        content = next(nests, content)
        if tensors := {str(key): each for key, each in content.items() if torch.is_tensor(each)}:
            return tensors
    raise FileError(path, "holds no state dict")


def _read(path: Path, early_modules: bool) -> object:
    if path.suffix.lower() == ".safetensors":
        return load_file(path)
    is_early = early_modules and not zipfile.is_zipfile(path)
    return read_early_module(path) if is_early else read_pickle(path)


def under(prefix: str, tensors: Mapping[str, torch.Tensor]) -> Tensors:
    """The tensors whose keys start with `prefix`, without it."""
    return {key[len(prefix) :]: each for key, each in tensors.items() if key.startswith(prefix)}


def load_strictly(network: nn.Module, tensors: Tensors, path: Path, name: str) -> None:
    """Load all of `tensors` into all of `network`, or say why they do not fit `name`."""
    wanted = network.state_dict()
    # Old files lack these counters, on which no output depends.
    tensors = {key: wanted[key] for key in wanted if key.endswith("num_batches_tracked")} | tensors
    shared = [key for key in wanted if key in tensors]
    faults = {
        "lacks": [key for key in wanted if key not in tensors],
        "also holds": [key for key in tensors if key not in wanted],
        "has another shape for": [
            f"{key} ({list(tensors[key].shape)}, not {list(wanted[key].shape)})"
            for key in shared
            if tensors[key].shape != wanted[key].shape
        ],
        "has values that are not finite in": [k for k in shared if not tensors[k].isfinite().all()],
    }
    if found := [f"It {fault} {some(keys)}" for fault, keys in faults.items() if keys]:
        raise FileError(path, ". ".join([f"does not fit {name}", *found]))
    network.load_state_dict(tensors)
