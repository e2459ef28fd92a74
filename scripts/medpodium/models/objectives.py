"""What a network learns for each kind of task: its targets, its loss, and how it answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import MEASURED, blank_shape
from medpodium.io.errors import FileError
from medpodium.io.grids import WrongGrid, align
from medpodium.io.labels import resize_labels
from medpodium.io.masks import read_mask
from medpodium.models.answers import grid_of, save_mask
from medpodium.preprocess.window import Window

Case = Mapping[str, str]


class Objective(nn.Module, ABC):
    """A module, so that what it takes from the training targets is saved with the weights."""

    outputs: int

    @abstractmethod
    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        """What the network should give for this case."""

    @abstractmethod
    def adapt(self, targets: np.ndarray) -> None:
        """Take weights or offsets from the training targets."""

    @abstractmethod
    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def answer(
        self, output: torch.Tensor, case: Case, window: Window, folder: Path
    ) -> dict[str, float]:
        """The case's row in the table of predictions. A mask goes into `folder` instead."""


class _Classes(Objective):
    """Cross-entropy, with the rarer classes weighted up by a power of their rarity."""

    weight: torch.Tensor
    balance: float

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.outputs = classes
        self.register_buffer("weight", torch.ones(classes))

    def adapt(self, targets: np.ndarray) -> None:
        counts = sum(np.bincount(np.ravel(each), minlength=self.outputs) for each in targets)
        self.weight.copy_(torch.from_numpy(np.maximum(counts, 1) ** -self.balance))

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(outputs, targets.long(), self.weight)


class Classify(_Classes):
    balance = 1.0

    def __init__(self, task: Classification) -> None:
        super().__init__(len(task.classes))
        self.classes = task.classes

    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        return np.array(int(case["truth"]))

    def answer(
        self, output: torch.Tensor, case: Case, window: Window, folder: Path
    ) -> dict[str, float]:
        chances = output.double().softmax(0).tolist()
        if len(chances) == 2:
            return {"probability": chances[1]}
        return {f"probability_{name}": p for name, p in zip(self.classes, chances, strict=True)}


class Segment(_Classes):
    balance = 0.5

    def __init__(self, task: Segmentation, data: Path) -> None:
        super().__init__(len(task.labels) + 1)
        self.labels, self.data = np.array([0, *sorted(task.labels)], np.uint16), data

    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        kind = np.min_scalar_type(self.outputs)
        if blank_shape(case["truth"]):
            return np.zeros(size, kind)
        path, grid = (
            self.data / case["truth"],
            grid_of(self.data / case["image"], window.source_shape),
        )
        try:
            mask = align(read_mask(path, self.labels[1:].tolist()), grid)
        except WrongGrid as error:
            raise FileError(path, f"does not lie on its image, which has {grid}") from error
        return np.searchsorted(self.labels, resize_labels(window.cut(mask), size)).astype(kind)

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Adds a soft Dice over the batch, which takes back the weights' bias to large masks."""
        chances = outputs.softmax(1)
        truth = torch.zeros_like(chances).scatter_(1, targets.long()[:, None], 1)
        axes = [0, *range(2, chances.ndim)]
        dice = (2 * (chances * truth).sum(axes) + 1) / ((chances + truth).sum(axes) + 1)
        return super().loss(outputs, targets) + 1 - dice[1:].mean()

    def answer(
        self, output: torch.Tensor, case: Case, window: Window, folder: Path
    ) -> dict[str, float]:
        mask = self.labels[window.paste(output.numpy())]
        save_mask(folder, case["case"], mask, grid_of(self.data / case["image"], mask.shape))
        return {}


class Measure(Objective):
    """Learns the logarithm of each quantity as a share of the crop, whose size it cannot see."""

    offset: torch.Tensor
    _UNIT = 0.1  # an output of 1 is about 10% more than usual

    def __init__(self, task: Measurement) -> None:
        super().__init__()
        self.names, self.outputs = task.truth, len(task.truth)
        self.register_buffer("offset", torch.zeros(self.outputs))

    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        values = np.array([case[MEASURED + name] or "nan" for name in self.names], np.float32)
        return np.log(values / np.float32(window.extent))

    def adapt(self, targets: np.ndarray) -> None:
        # A quantity that no training case has stays NaN, and so goes unanswered.
        self.offset.copy_(torch.from_numpy(np.array(targets)).nanmean(0))

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        wanted = (targets - self.offset) / self._UNIT
        known = wanted.isfinite()
        total = functional.smooth_l1_loss(outputs[known], wanted[known], reduction="sum")
        return total / known.sum().clamp(min=1)

    def answer(
        self, output: torch.Tensor, case: Case, window: Window, folder: Path
    ) -> dict[str, float]:
        values = (output * self._UNIT + self.offset).exp() * window.extent
        return dict(zip(self.names, values.tolist(), strict=True))


def objective_for(task: AnyTask, data: Path) -> Objective:
    if isinstance(task, Classification):
        return Classify(task)
    return Segment(task, data) if isinstance(task, Segmentation) else Measure(task)
