"""U-Nets that segment volumes, from MONAI."""

from collections.abc import Sequence

import torch
from monai.networks.nets import BasicUNetPlusPlus, DynUNet
from torch import nn

from medpodium.config.architectures import Architecture
from medpodium.models.networks.parts import Padding, Shape, crop_to, pad_to

_WIDTH, _DEPTH = 32, 4
_WIDEST = 320  # as in nnU-Net


def _norm(design: Architecture) -> tuple[str, dict[str, bool]]:
    return design.norm or "instance", {"affine": True}


def _halvings(size: Sequence[int], depth: int) -> list[int]:
    """How often each axis is halved. A short one stops early, with two voxels or more left."""
    return [max(min(depth, side.bit_length() - 2), 0) for side in size]


class UNet3D(nn.Module):
    """nnU-Net's layout: two convolutions a level, strided going down and transposed going up."""

    def __init__(self, design: Architecture, shape: Shape) -> None:
        super().__init__()
        width, depth = design.width or _WIDTH, design.depth or _DEPTH
        halvings = _halvings(shape.size, depth)
        strides = [[2 if level < most else 1 for most in halvings] for level in range(depth)]
        self.multiples = [2**most for most in halvings]
        whole = DynUNet(
            3,
            shape.channels,
            shape.outputs,
            kernel_size=[3] * (depth + 1),
            strides=[1, *strides],
            upsample_kernel_size=strides,
            filters=[min(width * 2**level, max(width, _WIDEST)) for level in range(depth + 1)],
            norm_name=_norm(design),
        )
        # DynUNet lists each block twice, which safetensors refuses to save.
        self.levels, self.head = whole.skip_layers, whole.output_block

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        size = inputs.shape[2:]
        padded = [side + -side % step for side, step in zip(size, self.multiples, strict=True)]
        return crop_to(self.head(self.levels(pad_to(inputs, padded))), size)


class UNetPlusPlus3D(nn.Module):
    def __init__(self, design: Architecture, shape: Shape) -> None:
        super().__init__()
        widths = [(design.width or _WIDTH) * factor for factor in (1, 1, 2, 4, 8, 1)]
        self.body = BasicUNetPlusPlus(3, shape.channels, shape.outputs, widths, norm=_norm(design))
        self.padding = Padding(16, multiple=16)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return crop_to(self.body(self.padding(inputs))[0], inputs.shape[2:])
