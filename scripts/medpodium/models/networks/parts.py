"""What the networks have in common."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional


class Shape(NamedTuple):
    """What a network takes and gives. `kind` is the task's."""

    size: Sequence[int]
    channels: int
    outputs: int
    kind: str

    @property
    def is_binary(self) -> bool:
        """Whether one logit can stand for the outputs."""
        return self.outputs == 2 and self.kind != "measurement"


def two_logits(logit: torch.Tensor) -> torch.Tensor:
    """(0, z), whose softmax is the sigmoid of z."""
    return torch.cat([torch.zeros_like(logit), logit], 1)


class Padding(NamedTuple):
    """Zeros at the far end of each axis, for a network that divides sizes by `stride`."""

    stride: int
    multiple: int = 1
    margin: int = 0  # what its unpadded layers take off a side's length

    def size(self, size: Sequence[int]) -> list[int]:
        sides = [max(side, self.stride + self.margin) for side in size]
        # Normalising one case needs more than one value in the last map.
        if max(sides) < 2 * self.stride + self.margin:
            sides[-1] = 2 * self.stride + self.margin
        return [side + -side % self.multiple for side in sides]

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return pad_to(inputs, self.size(inputs.shape[2:]))


def pad_to(inputs: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    lacking = [wanted - side for wanted, side in zip(size, inputs.shape[2:], strict=True)]
    if not any(lacking):
        return inputs
    return functional.pad(inputs, [amount for end in reversed(lacking) for amount in (0, end)])


def crop_to(maps: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    return maps[tuple(slice(side) for side in (*maps.shape[:2], *size))]


class Classifier(nn.Module):
    """An encoder that gives one vector for each case, and a head on that."""

    def __init__(self, encoder: nn.Module, head: nn.Module, padding: Padding) -> None:
        super().__init__()
        self.encoder, self.head, self.padding = encoder, head, padding

    def features(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.encoder(self.padding(inputs))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(inputs))
