"""timm's models as encoders of pictures, each with the input scaling that it expects."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any, NamedTuple

import timm
import torch
from timm.models import PretrainedCfg
from torch import nn
from torch.nn import functional

from medpodium.config.architectures import HRDC, Architecture
from medpodium.io.errors import InputError, nearest, suggestion
from medpodium.models.networks.parts import Classifier, Padding, Shape


class Source(NamedTuple):
    """An encoder: timm's name for its layers, and how and where it was pretrained."""

    model: str
    mean: Sequence[float]
    std: Sequence[float]
    repository: str | None
    file_name: str | None


_BEYOND_TIMM = {
    # TorchXRayVision's models take one channel, from -1024 to 1024.
    "chexnet": Source(
        "densenet121", [0.5], [1 / 2048], "torchxrayvision/densenet121-res224-nih", "model.pt"
    ),
    "flair": Source("resnet50", [0] * 3, [1] * 3, "jusiro2/FLAIR", "model.safetensors"),
}
# The pixels that unpadded layers take off a side's length.
_MARGINS = {"inception_v3": 43, "inception_v4": 43, "inception_resnet_v2": 43, "legacy_xception": 6}
_STRIDE = 32
_IMAGENET_CLASSES = 1000


def source_of(name: str) -> Source:
    if name in _BEYOND_TIMM:
        return _BEYOND_TIMM[name]
    model, _, tag = name.partition(".")
    known = [*_BEYOND_TIMM, *timm.list_models()]
    if model not in known:
        match = nearest(model, known)
        advice = f"Did you mean '{match}'?" if match else "timm.list_models() lists the names."
        raise InputError(f"Unknown encoder '{name}'. {advice}")
    tagged = timm.list_models(f"{model}.*", include_tags=True)
    if tag and name not in tagged:
        raise InputError(f"Unknown encoder '{name}'. {suggestion(name, tagged or [model])}")
    card = _card(name)
    file_name = card.hf_hub_filename or "model.safetensors"
    return Source(name, card.mean, card.std, card.hf_hub_id or None, file_name)


def _card(model: str) -> PretrainedCfg:
    return timm.models.get_pretrained_cfg(model) or PretrainedCfg()


class Encoder(nn.Module):
    """Takes values from 0 to 1. The scaling is saved with the weights, which depend on it."""

    body: Any
    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, design: Architecture, channels: int) -> None:
        super().__init__()
        self.name, self.source = design.encoder_name, source_of(design.encoder_name)
        self.margin = _MARGINS.get(self.source.model.partition(".")[0], 0)
        mean, std = torch.tensor([self.source.mean, self.source.std], dtype=torch.float32)
        if channels not in (1, 3):
            mean, std = mean.mean().repeat(channels), std.mean().repeat(channels)
        is_hrdc = design.baseline in HRDC and self.name != "chexnet"
        if (design.scaling or ("unit" if is_hrdc else "encoder")) == "unit":
            mean, std = torch.zeros_like(mean), torch.ones_like(std)
        self.register_buffer("mean", mean.reshape(-1, 1, 1).clone())
        self.register_buffer("std", std.reshape(-1, 1, 1).clone())
        self.options: dict[str, Any] = {"in_chans": len(mean)}

    def create(self, **options: Any) -> Any:
        """The layers, with random weights."""
        with self.blamed():
            return timm.create_model(self.source.model, **self.options, **options)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, AssertionError, TypeError, ValueError) as error:
            raise InputError(
                f"The encoder '{self.name}' does not suit this network or this 'size': {error}"
            ) from error

    def outline(self, **options: Any) -> Any:
        """The layers without their weights, which is quick."""
        with suppress(InputError), torch.device("meta"):
            return self.create(**options)
        return self.create(**options)  # RegNets work out their widths with real tensors

    def fix_size(self, size: Sequence[int]) -> None:
        """Tell the input's size to a model that is built for one, as transformers are."""
        if _card(self.source.model).fixed_input_size:
            self.options["img_size"] = size[0] if size[0] == size[1] else tuple(size)

    def scale(self, inputs: torch.Tensor) -> torch.Tensor:
        if len(self.mean) < inputs.shape[1]:
            inputs = inputs.mean(1, keepdim=True)
        return (inputs - self.mean) / self.std  # this also repeats a grey channel


class PooledEncoder(Encoder):
    """Gives one vector for each picture."""

    def __init__(self, design: Architecture, shape: Shape) -> None:
        super().__init__(design, shape.channels)
        self.padding = Padding(_STRIDE, 1 if self.margin else _STRIDE, self.margin)
        self.fix_size(size := self.padding.size(shape.size))
        self.body = self.create(num_classes=0)
        with self.blamed(), torch.no_grad():
            self.width: int = self.eval()(torch.zeros(1, shape.channels, *size)).shape[1]
        self.train()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.body(self.scale(inputs))


def classifier(design: Architecture, shape: Shape) -> Classifier:
    encoder = PooledEncoder(design, shape)
    # That entry to HRDC put one more layer on ImageNet's classes.
    usual = [_IMAGENET_CLASSES] if design.baseline == "resnet34" else []
    widths = [encoder.width, *(usual if design.head is None else design.head), shape.outputs]
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return Classifier(encoder, nn.Sequential(*layers[:-1]), encoder.padding)


class PyramidEncoder(Encoder):
    """Gives maps by level, where level n has exactly 1/2ⁿ of the picture's size."""

    def __init__(self, design: Architecture, shape: Shape, depth: int) -> None:
        super().__init__(design, shape.channels)
        stages = self.outline(features_only=True).feature_info.info
        by_level = {round(math.log2(stage["reduction"])): i for i, stage in enumerate(stages)}
        taken = {level: index for level, index in by_level.items() if 1 <= level <= depth}
        if max(taken, default=0) < (design.depth or 2):
            levels = ", ".join(str(level) for level in by_level if level > 1)
            raise InputError(f"The encoder '{self.name}' has maps only at a 'depth' of {levels}.")
        self.depth = max(taken)
        self.widths = {level: stages[index]["num_chs"] for level, index in taken.items()}
        multiple = math.lcm(2**self.depth, stages[taken[self.depth]]["reduction"])
        self.padding = Padding(2**self.depth, multiple)
        self.fix_size(self.padding.size(shape.size))
        self.body = self.create(features_only=True, out_indices=tuple(taken.values()))

    def forward(self, inputs: torch.Tensor) -> dict[int, torch.Tensor]:
        scaled = self.scale(inputs)
        if self.margin:
            scaled = functional.pad(scaled, [self.margin // 2, (self.margin + 1) // 2] * 2)
        return {
            level: self._aligned(maps, [side >> level for side in inputs.shape[2:]])
            for level, maps in zip(self.widths, self.body(scaled), strict=True)
        }

    def _aligned(self, maps: torch.Tensor, size: list[int]) -> torch.Tensor:
        if getattr(self.body, "output_fmt", None) == "NHWC":
            maps = maps.permute(0, 3, 1, 2)
        if list(maps.shape[2:]) == size:
            return maps
        if self.margin:  # finer maps have lost less of it, and stretching would shift them
            top, left = (
                (side - kept) // 2 for side, kept in zip(maps.shape[2:], size, strict=True)
            )
            return maps[..., top : top + size[0], left : left + size[1]]
        return functional.interpolate(maps, size, mode="bilinear")
