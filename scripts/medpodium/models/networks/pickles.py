"""PyTorch's pickled files, opened without running any code that they name."""

import pickle
import warnings
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals


class _Blank:
    """Stands in for a class or function that a file names. It keeps its attributes, and no more."""

    dump_patches = False  # torch asks this of the classes in a file from before version 1.6

    def __init__(self, *_: object) -> None:
        pass

    def __call__(self, *_: object) -> "_Blank":
        return self

    def __setstate__(self, state: object) -> None:
        self.state = state


class _BlankMapping:
    """The same for a kind of dictionary, since `weights_only` fills only the plain ones."""

    def __new__(cls, *_: object) -> Any:
        return OrderedDict()


def read_pickle(path: Path) -> object:
    """A file's content, by `weights_only`.

    Lightning's checkpoints also hold the run's settings, as objects of any class. Those come out
    blank, where torch would refuse the file.
    """
    named = get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
    blanks = [(_BlankMapping if name.lower().endswith("dict") else _Blank, name) for name in named]
    # torch tells allowed classes apart by identity, so each name gets a class of its own.
    with safe_globals([(type(name, (blank,), {}), name) for blank, name in blanks]):
        return _module_as_tensors(torch.load(path, map_location="cpu", weights_only=True))


class _TensorsOnly(pickle.Unpickler):
    _ALLOWED = (
        "collections.OrderedDict",
        "torch._utils._rebuild_parameter",
        "torch._utils._rebuild_tensor_v2",
    )

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(module, name) if f"{module}.{name}" in self._ALLOWED else _Blank


def read_early_module(path: Path) -> object:
    """The tensors of a whole module that torch saved before version 1.6, as TorchXRayVision's are.

    `weights_only` refuses these, whatever it is told to allow. This reader builds tensors and
    containers alone.
    """
    reader = SimpleNamespace(
        __name__=__name__,
        Unpickler=_TensorsOnly,
        load=lambda file, **options: _TensorsOnly(file, **options).load(),
    )
    with warnings.catch_warnings(action="ignore"):  # that the classes' source has changed
        content = torch.load(path, map_location="cpu", pickle_module=reader, weights_only=False)
    return _module_as_tensors(content)


def _module_as_tensors(content: object) -> Any:
    """The state dict of what was a module. Anything else comes back as it is."""
    state = getattr(content, "state", None)
    if not isinstance(state, dict) or "_modules" not in state:
        return content
    tensors = {**state["_parameters"], **state["_buffers"]}
    for name, child in state["_modules"].items():
        tensors |= {f"{name}.{key}": t for key, t in (_module_as_tensors(child) or {}).items()}
    return tensors
