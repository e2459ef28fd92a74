"""Small networks for pictures, clips and volumes, which train in seconds to minutes on a CPU."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

_SMALLEST_SIDE = 4
_MOST_LEVELS = 5


def _strides(size: Sequence[int]) -> list[tuple[int, ...]]:
    """For each level below the first, how to halve the axes that are still long enough."""
    strides: list[tuple[int, ...]] = []
    while max(size) >= 2 * _SMALLEST_SIDE and len(strides) < _MOST_LEVELS - 1:
        strides.append(tuple(2 if side >= 2 * _SMALLEST_SIDE else 1 for side in size))
        size = [-(-side // step) for side, step in zip(size, strides[-1], strict=True)]
    return strides


def _unit(axes: int, before: int, after: int, stride: tuple[int, ...] | int = 1) -> nn.Module:
    convolution, norm = (nn.Conv2d, nn.BatchNorm2d) if axes == 2 else (nn.Conv3d, nn.BatchNorm3d)
    return nn.Sequential(
        convolution(before, after, 3, stride, padding=1, bias=False),  # type: ignore[arg-type]
        norm(after),
        nn.ReLU(inplace=True),
    )


def _widths(width: int, levels: int) -> list[int]:
    return [width * min(2**level, 4) for level in range(levels)]


class SmallCNN(nn.Module):
    """Strided convolutions, then one linear layer on each channel's mean and maximum."""

    def __init__(self, size: Sequence[int], channels: int, outputs: int, width: int) -> None:
        super().__init__()
        strides = _strides(size)
        widths = _widths(width, len(strides) + 1)
        self.features = nn.Sequential(
            _unit(len(size), channels, width),
            *(
                _unit(len(size), *pair, step)
                for pair, step in zip(pairwise(widths), strides, strict=True)
            ),
        )
        self.head = nn.Linear(2 * widths[-1], outputs)
        nn.init.zeros_(self.head.weight)  # so that training starts from the plain guess
        nn.init.zeros_(self.head.bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        features = self.features(inputs).flatten(2)
        return self.head(torch.cat([features.mean(2), features.amax(2)], 1))


class SmallUNet(nn.Module):
    """A U-Net whose skips are added, not stacked, which halves the cost of its decoder."""

    def __init__(self, size: Sequence[int], channels: int, outputs: int, width: int) -> None:
        super().__init__()
        axes, strides = len(size), _strides(size)
        widths = _widths(width, len(strides) + 1)
        pointwise = nn.Conv2d if axes == 2 else nn.Conv3d
        self.stem = _unit(axes, channels, width)
        self.down = nn.ModuleList(
            nn.Sequential(_unit(axes, fine, coarse, step), _unit(axes, coarse, coarse))
            for (fine, coarse), step in zip(pairwise(widths), strides, strict=True)
        )
        self.narrow = nn.ModuleList(pointwise(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_unit(axes, fine, fine) for fine in widths[:-1])
        self.head = pointwise(width, outputs, 1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        levels = [self.stem(inputs)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            skip = levels.pop()
            features = up(skip + functional.interpolate(narrow(features), skip.shape[2:]))
        return self.head(features)
