"""A detector's weights, read as numbers alone. Nothing in a file is ever run."""

import json
import pickle
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from medpodium.config.roi import HUB
from medpodium.detector.network import SCALES, build_network
from medpodium.io.errors import FileError, InputError
from medpodium.io.folders import whole_file
from medpodium.io.hub import fetch_weights

_FIRST, _SCORES = "model.0.conv.weight", "model.22.cv3.0.2.weight"
_USUAL_SIZE = 640
# YOLOv8 has a SiLU here, which newer releases of ultralytics leave out. The tensors are the same.
_POOLING = "model.9.cv1"
_FACTS = "detector"  # one key, since safetensors writes several in any order
_NOT_YOLOV8 = (
    "holds no YOLOv8 detector. Give the 'best.pt' of a training, neither fused nor exported."
)
# What a checkpoint of YOLOv8 names, by module. Earlier releases of ultralytics had other modules.
_CLASSES = {
    "torch.nn.modules.batchnorm": "BatchNorm2d",
    "torch.nn.modules.container": "ModuleList Sequential",
    "torch.nn.modules.conv": "Conv2d",
    "torch.nn.modules.activation": "SiLU",
    "torch.nn.modules.loss": "BCEWithLogitsLoss",
    "torch.nn.modules.pooling": "MaxPool2d",
    "torch.nn.modules.upsampling": "Upsample",
    "ultralytics.nn.modules": "Bottleneck C2f Concat Conv DFL Detect SPPF",
    "ultralytics.nn.modules.block": "Bottleneck C2f DFL SPPF",
    "ultralytics.nn.modules.conv": "Concat Conv",
    "ultralytics.nn.modules.head": "Detect",
    "ultralytics.nn.tasks": "DetectionModel",
    "ultralytics.utils": "IterableSimpleNamespace",
    "ultralytics.utils.loss": "BboxLoss DFLoss v8DetectionLoss",
    "ultralytics.utils.tal": "TaskAlignedAssigner",
    "ultralytics.yolo.utils": "IterableSimpleNamespace",
    "numpy": "dtype",
    "numpy._core.multiarray": "scalar",
    "numpy.core.multiarray": "scalar",
    "pathlib": "PosixPath WindowsPath",
}


class _Shell(torch.nn.Module):
    """Stands in for each of those classes. It holds their tensors, and has none of their code."""

    def __init__(self, *_: object) -> None:
        super().__init__()

    def __setstate__(self, state: object) -> None:
        self.__init__()  # type: ignore[misc]
        if isinstance(state, dict):
            kept = state.keys() & {"_parameters", "_buffers", "_modules", "names"}
            self.__dict__.update({name: state[name] for name in kept})


class Weights(NamedTuple):
    path: Path
    tensors: dict[str, torch.Tensor]
    size: int = _USUAL_SIZE  # the longer side of the frames that it was trained on
    pooling_silu: bool = True
    names: Sequence[str] = ()  # of its classes, where the file gives them

    def network(self, classes: int | None = None) -> Any:
        """The network. With another number of `classes`, the layers that score them are new."""
        own = len(self.tensors[_SCORES])
        network = build_network(SCALES[len(self.tensors[_FIRST])], classes or own)
        activation = torch.nn.SiLU() if self.pooling_silu else torch.nn.Identity()
        network.get_submodule(_POOLING).act = activation
        tensors = self.tensors
        if classes not in (None, own):
            tensors = tensors | {k: v for k, v in network.state_dict().items() if ".cv3." in k}
        try:
            network.load_state_dict(tensors)
        except RuntimeError as error:
            raise FileError(self.path, _NOT_YOLOV8) from error
        return network.eval()

    @property
    def globe(self) -> int:
        """The number of the class to crop to."""
        if len(self.tensors[_SCORES]) == 1:
            return 0
        for word in ("globe", "eye"):
            fits = [n for n, name in enumerate(self.names) if word in name.lower()]
            if len(fits) == 1:
                return fits[0]
        raise FileError(self.path, "has several classes, and no one of them is named for the globe")


def locate_weights(source: str) -> Path:
    """The file that a path or an address on the hub stands for."""
    if not source.startswith(HUB):
        return Path(source)
    owner, name, *file = source.removeprefix(HUB).split("/")
    try:
        suffixes = (".safetensors", "best.pt", ".pt")
        return fetch_weights(f"{owner}/{name}", "/".join(file) or None, suffixes)
    except InputError as error:
        advice = "Its key is 'roi: weights'. With 'roi: boxes', a detector is trained instead."
        raise InputError(f"{error} {advice}") from error


def read_weights(path: Path) -> Weights:
    read = _read_safetensors if path.suffix.lower() == ".safetensors" else _read_checkpoint
    weights = read(path)
    tensors, size = weights.tensors, weights.size
    if not {_FIRST, _SCORES} <= tensors.keys() or len(tensors[_FIRST]) not in SCALES:
        raise FileError(path, _NOT_YOLOV8)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise FileError(path, "holds weights that are not finite")
    if not isinstance(size, int) or not 32 <= size <= 4096:
        raise FileError(path, f"states {size!r:.40} as the size of its input")
    return weights


def save_weights(network: Any, size: int, path: Path) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    silu = isinstance(network.get_submodule(_POOLING).act, torch.nn.SiLU)
    with whole_file(path) as draft:
        save_file(tensors, draft, {_FACTS: json.dumps({"size": size, "pooling_silu": silu})})


def _read_safetensors(path: Path) -> Weights:
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads((file.metadata() or {}).get(_FACTS, "{}"))
        return Weights(path, load_file(path), **facts)
    except (SafetensorError, OSError, ValueError, TypeError) as error:
        raise FileError(path, f"is no whole safetensors file ({error})") from error


def _read_checkpoint(path: Path) -> Weights:
    shells = [(_Shell, f"{at}.{name}") for at, names in _CLASSES.items() for name in names.split()]
    try:
        with (
            torch.serialization.safe_globals([*shells, torch.nn.Identity]),
            path.open("rb") as file,
        ):
            stored = torch.load(file, map_location="cpu", weights_only=True)
        if _FIRST in stored:  # a bare state_dict
            return Weights(path, dict(stored))
        model = stored.get("ema") or stored["model"]
        size = (stored.get("train_args") or {}).get("imgsz", _USUAL_SIZE)
        names = getattr(model, "names", [])
        return Weights(
            path,
            model.state_dict(),
            size=max(size) if isinstance(size, list | tuple) else size,
            pooling_silu=not isinstance(model.get_submodule(_POOLING).act, torch.nn.Identity),
            names=[str(names[number]) for number in range(len(names))],
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise FileError(path, _NOT_YOLOV8) from error
    except Exception as error:  # a damaged file raises every kind
        is_refused = isinstance(error, pickle.UnpicklingError)
        if is_refused and (name := re.search(r"GLOBAL ([\w.]+)", str(error))):
            cause = f"asks for {name[1]}, which is no part of YOLOv8, so it is not opened"
            raise FileError(path, cause) from error
        raise FileError(path, "is no whole PyTorch checkpoint") from error
