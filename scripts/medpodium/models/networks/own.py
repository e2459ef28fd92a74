"""The user's own network, given as `file.py:Class`."""

import importlib.machinery
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from medpodium.config import own_class
from medpodium.config.architectures import Architecture
from medpodium.io.errors import FileError, InputError, suggestion
from medpodium.models.networks.parts import Shape, two_logits

_PACKAGE = "_own_network"  # stands for the file's folder, so that `from . import x` works
_siblings: set[str] = set()  # the modules that the last file brought along


class OwnNetwork(nn.Module):
    """Holds the user's network to the shapes that the pipeline needs."""

    def __init__(self, design: Architecture, shape: Shape) -> None:
        super().__init__()
        self.file, self.name = own_class.split(design.baseline)
        self.shape = shape
        kind = _find_class(self.file, self.name)
        arguments = _arguments(kind, self.file, shape, design.arguments)
        with _blamed(self.file, f"{self.name} cannot be built"):
            self.own = kind(**arguments)
        self._try_out()

    @property
    def encoder(self) -> object:
        return getattr(self.own, "encoder", None)

    def _try_out(self) -> None:
        """Find faults before training starts. It also gives lazy layers their weights."""
        inputs = torch.zeros(1, self.shape.channels, *self.shape.size)
        modes = {module: module.training for module in self.modules()}
        failure = f"{self.name} fails on an input of shape {tuple(inputs.shape)}"
        with _blamed(self.file, failure), torch.no_grad():
            self.eval()(inputs)
        for module, mode in modes.items():
            module.training = mode
        if not any(weight.requires_grad for weight in self.parameters()):
            raise FileError(self.file, f"{self.name} has no weights to train")

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits = self.own(inputs)
        size = inputs.shape[2:] if self.shape.kind == "segmentation" else ()
        wanted = (len(inputs), self.shape.outputs, *size)
        given: object = f"a {type(logits).__name__}"
        if isinstance(logits, torch.Tensor):
            given = tuple(logits.shape)
            if given == wanted:
                return logits
            is_one = given in [(len(inputs), *size), (len(inputs), 1, *size)]
            if is_one and (self.shape.is_binary or self.shape.outputs == 1):
                logit = logits.reshape(len(inputs), 1, *size)
                return two_logits(logit) if self.shape.is_binary else logit
        raise FileError(
            self.file,
            f"{self.name} gives {given} for an input of shape {tuple(inputs.shape)}, where one "
            f"tensor of shape {wanted} is expected",
        )


@contextmanager
def _blamed(file: Path, failure: str) -> Iterator[None]:
    """Turn an error in the user's code into a message with its last line there."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        theirs = {str(path) for path in own_class.sources(file)}
        places = [
            f" (line {frame.lineno} of {Path(frame.filename).name})"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename in theirs
        ]
        cause = f"{type(error).__name__}: {error}{places[-1] if places else ''}"
        raise FileError(file, f"{failure}: {cause}") from error


def _find_class(file: Path, name: str) -> type[nn.Module]:
    with _blamed(file, "cannot be imported"):
        module = _import(file)
    networks = {
        key: each
        for key, each in vars(module).items()
        if inspect.isclass(each) and issubclass(each, nn.Module)
    }
    if name in networks:
        return networks[name]
    if hasattr(module, name):
        raise FileError(file, f"{name} should be a subclass of torch.nn.Module")
    advice = suggestion(name, networks) if networks else "It defines no torch.nn.Module."
    raise FileError(file, f"has no class {name}. {advice}")


def _import(file: Path) -> ModuleType:
    """Run the file afresh, with its folder first on the path, as Python runs a script."""
    for name in [name for name in sys.modules if name.partition(".")[0] in {_PACKAGE, *_siblings}]:
        del sys.modules[name]
    inside = (path for path in own_class.sources(file) if path.is_relative_to(file.parent))
    names = {path.relative_to(file.parent).parts[0].removesuffix(".py") for path in inside}
    _siblings.clear()
    _siblings.update(names - set(sys.modules))
    sys.dont_write_bytecode = True  # users' folders are only read
    sys.path.insert(0, str(file.parent))
    importlib.invalidate_caches()
    package = importlib.machinery.ModuleSpec(_PACKAGE, None, is_package=True)
    package.submodule_search_locations = [str(file.parent)]
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(package)
    spec: Any = importlib.util.spec_from_file_location(
        f"{_PACKAGE}.{file.stem.replace('.', '_')}", file
    )
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _arguments(kind: type, file: Path, shape: Shape, given: dict[str, Any]) -> dict[str, Any]:
    offered = {"channels": shape.channels, "outputs": shape.outputs, "size": tuple(shape.size)}
    signature = inspect.signature(kind)
    arguments = {key: each for key, each in offered.items() if key in signature.parameters} | given
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise FileError(
            file,
            f"{kind.__name__} cannot be built: {error}. It is given channels, outputs and size "
            "if it names them, and all else from 'arguments' in the config",
        ) from error
    return arguments
