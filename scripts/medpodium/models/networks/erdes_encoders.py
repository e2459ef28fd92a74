"""The ERDES encoders that are made of MONAI's blocks, under the published files' names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from monai.networks.blocks import UnetrBasicBlock, UnetrPrUpBlock
from monai.networks.nets import ResNet, SENet154, ViT
from monai.networks.nets.basic_unet import Down, TwoConv
from monai.networks.nets.swin_unetr import PatchMergingV2, SwinTransformer
from monai.networks.nets.vnet import DownTransition, InputTransition
from torch import nn

from medpodium.io.errors import InputError
from medpodium.models.networks.erdes import Pooled, named

_TOKEN_WIDTH = 768
_residual = partial(UnetrBasicBlock, 3, kernel_size=3, stride=1, norm_name="batch", res_block=True)


def _resnet3d(channels: int, size: Sequence[int]) -> nn.Module:
    widths = [64, 128, 256, 512]
    return ResNet("basic", [4] * 4, widths, n_input_channels=channels, feed_forward=False)


def _senet(channels: int, size: Sequence[int]) -> nn.Module:
    encoder: Any = SENet154(spatial_dims=3, in_channels=channels, num_classes=1, dropout_prob=None)
    encoder.last_linear = nn.Identity()
    return encoder


def _unetplusplus(channels: int, size: Sequence[int]) -> nn.Module:
    activation = ("leakyrelu", {"negative_slope": 0.1, "inplace": True})
    style: dict[str, Any] = {
        "act": activation,
        "norm": ("instance", {"affine": True}),
        "bias": True,
    }
    return Pooled(
        named(
            conv_0_0=TwoConv(3, channels, 32, **style),
            conv_1_0=Down(3, 32, 32, **style),
            conv_2_0=Down(3, 32, 64, **style),
            conv_3_0=Down(3, 64, 128, **style),
            conv_4_0=Down(3, 128, 256, **style),
        )
    )


def _vnet(channels: int, size: Sequence[int]) -> nn.Module:
    if 16 % channels:
        raise InputError(f"'vnet' takes 1, 2, 4, 8 or 16 channels, and the images have {channels}.")
    activation = ("elu", {"inplace": True})
    down = {
        f"down_tr{2 * width}": DownTransition(3, width, convolutions, activation)
        for width, convolutions in {16: 1, 32: 2, 64: 3, 128: 2}.items()
    }
    return Pooled(named(in_tr=InputTransition(3, channels, 16, activation), **down))


class _EarlyMerging(PatchMergingV2):
    """Patch merging as MONAI had it before 1.5, which the published weights need.

    It reads two of the eight corners twice and two never. Today's order takes the same weights
    without complaint, and gives other numbers.
    """

    CORNERS = (
        (0, 0, 0),
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
        (1, 0, 1),
        (0, 1, 0),
        (0, 0, 1),
        (1, 1, 1),
    )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        corners = [x[:, d::2, h::2, w::2] for d, h, w in self.CORNERS]
        return self.reduction(self.norm(torch.cat(corners, -1)))


class _Swin(nn.Module):
    def __init__(self, channels: int, size: Sequence[int]) -> None:
        super().__init__()
        self.swinViT = SwinTransformer(
            channels,
            embed_dim=24,
            window_size=(7, 7, 7),
            patch_size=(2, 2, 2),
            depths=(2, 2, 2, 2),
            num_heads=(3, 6, 12, 24),
            downsample=_EarlyMerging,
        )
        # The published files hold these blocks, which are never called.
        self.encoder1 = _residual(channels, 24)
        for number, width in {2: 24, 3: 48, 4: 96, 10: 384}.items():
            self.add_module(f"encoder{number}", _residual(width, width))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        last = self.swinViT(inputs, normalize=False)[-1]
        return self.swinViT.proj_out(last, normalize=True).mean((2, 3, 4))


def _trim(blocks: Any) -> None:
    """Take out the unused cross-attention, and attend without holding each matrix in memory."""
    for block in blocks:
        del block.cross_attn, block.norm_cross_attn
        block.attn.use_flash_attention = True


class _Unetr(nn.Module):
    def __init__(self, channels: int, size: Sequence[int]) -> None:
        super().__init__()
        self.vit = ViT(channels, size, patch_size=16)
        _trim(self.vit.blocks)
        branch = partial(
            UnetrPrUpBlock,
            3,
            _TOKEN_WIDTH,
            kernel_size=3,
            stride=1,
            upsample_kernel_size=2,
            norm_name="batch",
            conv_block=True,
            res_block=True,
        )
        self.encoder1 = _residual(channels, 16)
        self.encoder2 = branch(32, num_layer=2)
        self.encoder3 = branch(64, num_layer=1)
        self.encoder4 = branch(128, num_layer=0)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        grid = [side // 16 for side in inputs.shape[2:]]
        branches = {3: self.encoder2, 6: self.encoder3, 9: self.encoder4}
        maps, tokens = [self.encoder1(inputs)], self.vit.patch_embedding(inputs)
        for number, block in enumerate(self.vit.blocks[: max(branches) + 1]):
            tokens = block(tokens)
            if number in branches:
                maps.append(branches[number](tokens.transpose(1, 2).unflatten(2, grid)))
        # The authors bring the maps to one size by picking voxels, not by averaging.
        picked = (each[..., ::n, ::n, ::n] for each, n in zip(maps, (8, 4, 2, 1), strict=True))
        return torch.cat([each.mean((2, 3, 4)) for each in picked], 1)


class _Vit(ViT):
    def __init__(self, channels: int, size: Sequence[int]) -> None:
        super().__init__(channels, size, 7, num_layers=4, num_heads=4, classification=True)
        _trim(self.blocks)
        del self.classification_head

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x)[0][:, 0]


FROM_MONAI: dict[str, Callable[[int, Sequence[int]], nn.Module]] = {
    "resnet3d": _resnet3d,
    "senet": _senet,
    "unetplusplus": _unetplusplus,
    "vnet": _vnet,
    "swinunetr": _Swin,
    "unetr": _Unetr,
    "vit": _Vit,
}
