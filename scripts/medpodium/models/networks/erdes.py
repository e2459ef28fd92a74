"""ERDES's eight classifiers of clips and volumes, and the keys of their published files."""

import re
from collections import OrderedDict

import torch
from torch import nn

from medpodium.models.networks.parts import Classifier, Padding, Shape, two_logits
from medpodium.models.networks.tensors import Tensors, under

# The length of each encoder's vector, and the sizes that it takes.
_ENCODERS = {
    "resnet3d": (512, Padding(16)),
    "senet": (2048, Padding(32)),
    "unet3d": (768, Padding(16)),
    "unetplusplus": (256, Padding(16)),
    "vnet": (256, Padding(16)),
    "swinunetr": (384, Padding(32, multiple=32)),
    "unetr": (240, Padding(16, multiple=16)),
    "vit": (768, Padding(7)),
}
_SENET_DROPOUT = 0.2


def named(**layers: nn.Module) -> OrderedDict[str, nn.Module]:
    return OrderedDict(layers)


class Pooled(nn.Sequential):
    """Layers in sequence, then each channel's mean."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).mean((2, 3, 4))


class _Head(nn.Sequential):
    """For two classes it has one logit, as the published weights do."""

    def __init__(self, name: str, width: int, shape: Shape) -> None:
        self.is_binary = shape.is_binary
        outputs = 1 if self.is_binary else shape.outputs
        if name in ("resnet3d", "senet", "vit"):
            dropout = nn.Dropout(_SENET_DROPOUT if name == "senet" else 0)
            super().__init__(named(dropout=dropout, fc=nn.Linear(width, outputs)))
        else:
            first, second = nn.Linear(width, width // 2), nn.Linear(width // 2, outputs)
            super().__init__(named(fc1=first, relu=nn.ReLU(), fc2=second))

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        logits = super().forward(input)
        return two_logits(logits) if self.is_binary else logits


def _unit(before: int, after: int) -> nn.Module:
    norm = nn.GroupNorm(1 if before % 8 else 8, before)
    conv = nn.Conv3d(before, after, 3, padding=1, bias=False)
    return nn.Sequential(named(groupnorm=norm, conv=conv, relu=nn.ReLU(inplace=True)))


def _unet3d(channels: int) -> nn.Module:
    levels = nn.Sequential()
    for width in (64, 128, 256, 512, 768):
        middle = max(channels, width // 2)
        units = named(SingleConv1=_unit(channels, middle), SingleConv2=_unit(middle, width))
        pool = nn.MaxPool3d(2) if len(levels) else nn.Identity()
        levels.append(nn.Sequential(named(pool=pool, basic_module=nn.Sequential(units))))
        channels = width
    return Pooled(named(encoder=levels))


def classifier(name: str, shape: Shape) -> Classifier:
    width, padding = _ENCODERS[name]
    if name == "unet3d":
        encoder = _unet3d(shape.channels)
    else:
        from medpodium.models.networks.erdes_encoders import FROM_MONAI

        encoder = FROM_MONAI[name](shape.channels, padding.size(shape.size))
    return Classifier(encoder, _Head(name, width, shape), padding)


def published_repositories(name: str, task_name: str) -> list[str]:
    """Where the weights may be. The authors spell one task in two ways."""
    tasks = dict.fromkeys([task_name, task_name.replace("non_rd", "nonrd")])
    return [f"pcvlab/{name}_{task}" for task in tasks]


def with_our_keys(tensors: Tensors) -> Tensors:
    """The tensors of a file in any of the authors' layouts. Any other file comes back as it is."""
    if any(key.startswith(("network.", "head.")) for key in tensors):
        return tensors
    tensors = under("net.", tensors) or tensors
    # Only some versions of MONAI build the cross-attention, and no output depends on it.
    return {_our_key(key): each for key, each in tensors.items() if "cross_attn" not in key}


def _our_key(key: str) -> str:
    key = re.sub(r"^(model|enc|cls)\.", "", key)
    key = re.sub(r"^(last_linear|classification_head)\.", "fc.", key)
    return f"head.{key}" if re.match(r"fc[12]?\.", key) else f"encoder.{key}"
