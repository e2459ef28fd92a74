"""U-Net, UNet++ and deep layer aggregation, on any encoder of pictures."""

from collections.abc import Sequence

import torch
from segmentation_models_pytorch.base.initialization import initialize_decoder, initialize_head
from segmentation_models_pytorch.base.modules import Conv2dReLU
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from segmentation_models_pytorch.decoders.unetplusplus.decoder import UnetPlusPlusDecoder
from torch import nn
from torch.nn import functional

from medpodium.config.architectures import Architecture
from medpodium.io.errors import InputError
from medpodium.models.networks.encoders import PyramidEncoder
from medpodium.models.networks.parts import Shape, crop_to

_WIDTH, _DEPTH = 16, 5
_PATCH_WIDTH = 32


def _resized(maps: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    return maps if maps.shape[2:] == size else functional.interpolate(maps, size, mode="bilinear")


class _Aggregation(nn.Module):
    """Brings maps to the first one's size, and merges them into it one after another."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.project = nn.ModuleList(Conv2dReLU(before, width, 1) for before in channels)
        self.merge = nn.ModuleList(Conv2dReLU(2 * width, width, 3, 1) for _ in channels[1:])

    def forward(self, maps: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        merged, *coarser = (project(each) for project, each in zip(self.project, maps, strict=True))
        steps = []
        for merge, each in zip(self.merge, coarser, strict=True):
            merged = merge(torch.cat([merged, _resized(each, merged.shape[2:])], 1))
            steps.append(merged)
        return steps


class AggregationDecoder(nn.Module):
    """Iterative deep aggregation (Yu et al., 2018), called as smp's decoders are.

    Each round merges the next finer level with the last level and each step of the last round.
    """

    def __init__(self, channels: Sequence[int], widths: Sequence[int], n_blocks: int) -> None:
        super().__init__()
        before, self.rounds = [channels[-1]], nn.ModuleList()
        for finer, width in zip(channels[-2:0:-1], widths[: n_blocks - 1], strict=True):
            self.rounds.append(_Aggregation([finer, *before], width))
            before = [finer, *[width] * len(before)]
        self.last = Conv2dReLU(widths[-2], widths[-1], 3, 1)

    def forward(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        before = [maps[-1]]
        for finer, aggregate in zip(maps[-2:0:-1], self.rounds, strict=True):
            before = [finer, *aggregate([finer, *before])]
        return self.last(functional.interpolate(before[-1], scale_factor=2, mode="bilinear"))


_DECODERS = {"unet": UnetDecoder, "unetplusplus": UnetPlusPlusDecoder, "dla": AggregationDecoder}


class Segmenter(nn.Module):
    def __init__(self, design: Architecture, shape: Shape) -> None:
        super().__init__()
        self.encoder = PyramidEncoder(design, shape, design.depth or _DEPTH)
        depth = self.encoder.depth
        widths = design.decoder or [(design.width or _WIDTH) << n for n in reversed(range(depth))]
        if len(widths) > depth:
            raise InputError(f"On '{self.encoder.name}', 'decoder' has {depth} widths at most.")
        # A decoder reads only the size of its first map, and U-Net alone can use one level more.
        first = max(depth - len(widths) - (design.baseline == "unet"), 0)
        self.levels = range(first, depth + 1)
        # ConvNeXt and transformers lack the finest levels, so there the picture's patches stand in.
        self.patches = nn.ModuleDict(
            {
                str(level): nn.Conv2d(shape.channels, _PATCH_WIDTH, 2**level, 2**level)
                for level in self.levels[1:]
                if level not in self.encoder.widths
            }
        )
        channels = [self.encoder.widths.get(level, _PATCH_WIDTH) for level in self.levels]
        self.decoder = _DECODERS[design.baseline](channels, widths, n_blocks=len(widths))
        self.head = nn.Conv2d(widths[-1], shape.outputs, 3, padding=1)
        initialize_decoder(self.decoder)
        initialize_head(self.head)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        padded = self.encoder.padding(inputs)
        maps = self.encoder(padded)
        maps |= {int(level): patches(padded) for level, patches in self.patches.items()}
        logits = self.head(self.decoder([padded, *(maps[level] for level in self.levels[1:])]))
        return crop_to(_resized(logits, padded.shape[2:]), inputs.shape[2:])
