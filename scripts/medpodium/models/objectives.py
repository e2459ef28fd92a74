"""What a network learns for each kind of task: its targets, its loss, and how it answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from medpodium.config.recipes import Recipe
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import MEASURED, blank_shape
from medpodium.io.errors import FileError
from medpodium.io.grids import WrongGrid, align
from medpodium.io.labels import resize_labels
from medpodium.io.masks import read_mask
from medpodium.models.answers import Files, Row, class_row, grid_of, segmentation_files
from medpodium.preprocess.window import Window

Case = Mapping[str, str]
_FOCAL_ALPHA, _FOCAL_GAMMA = 0.25, 2
_LEAST_WEIGHT = 1e-20  # of a batch, all of which may be ignored


class Objective(nn.Module, ABC):
    """A module, so that what it takes from the training targets is saved with the weights."""

    outputs: int

    @abstractmethod
    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        """What the network should give for this case."""

    @abstractmethod
    def adapt(self, targets: np.ndarray, recipe: Recipe) -> None:
        """Take weights or offsets from the training targets."""

    def scarce(self, targets: np.ndarray) -> list[tuple[np.ndarray, int]]:
        """The rows of each rarer kind of case, and how many that kind lacks."""
        return []

    @abstractmethod
    def loss(
        self, outputs: torch.Tensor, targets: torch.Tensor, recipe: Recipe
    ) -> torch.Tensor: ...

    @abstractmethod
    def scores(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """How good each case's answer is, where 1 is best."""

    @abstractmethod
    def answer(self, output: torch.Tensor, case: Case, window: Window) -> tuple[Row, Files]:
        """The case's row in the table of predictions. A mask has files instead."""


class _Classes(Objective):
    """One class for each case or pixel. Rarer ones can weigh more, by a power of their rarity."""

    weight: torch.Tensor
    balance: float
    ignores = False  # whether some targets are `outputs`, which is no class: the truth is not known

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.outputs = classes
        self.register_buffer("weight", torch.ones(classes))

    def adapt(self, targets: np.ndarray, recipe: Recipe) -> None:
        self.weight.fill_(1)
        if recipe.balance == "weights":
            bins = self.outputs
            counts = sum(np.bincount(np.ravel(each), minlength=bins)[:bins] for each in targets)
            self.weight.copy_(torch.from_numpy(np.maximum(counts, 1) ** -self.balance))

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor, recipe: Recipe) -> torch.Tensor:
        targets = targets.long().reshape(len(targets), -1)
        logs = outputs.reshape(len(outputs), self.outputs, -1).log_softmax(1)
        if self.ignores:  # such a pixel becomes certain background, and weighs nothing
            known = targets < self.outputs
            certain = logs.new_tensor([0] + [-math.inf] * (self.outputs - 1))[:, None]
            targets, logs = targets * known, torch.where(known[:, None], logs, certain)
        right = logs.gather(1, targets[:, None])[:, 0]
        weights = self.weight[targets] * known if self.ignores else self.weight[targets]
        mass = weights.sum().clamp(min=_LEAST_WEIGHT)
        total = logs.new_zeros(())
        for term in recipe.loss:
            if term == "cross_entropy":
                total = total - (weights * right).sum() / mass
            elif term == "focal":
                alpha = torch.where(targets > 0, _FOCAL_ALPHA, 1 - _FOCAL_ALPHA)
                focus = alpha * (1 - right.exp()) ** _FOCAL_GAMMA
                total = total - (weights * focus * right).sum() / mass
            else:
                parts = self._dice_parts(targets, right.exp(), logs.exp().sum(2))
                shared, sizes = parts if term == "case_dice" else parts.sum(1)
                total = total + 1 - ((shared + 1) / (sizes + 1)).mean()
        return total

    def _dice_parts(
        self, targets: torch.Tensor, right: torch.Tensor, predicted: torch.Tensor
    ) -> torch.Tensor:
        """Dice's numerator and denominator, for each case and each label but the background."""
        shared, true = (self._by_label(targets, each) for each in (right, torch.ones_like(right)))
        return torch.stack([2 * shared, true + predicted])[..., 1:]

    def _by_label(self, labels: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        return values.new_zeros(len(labels), self.outputs).scatter_add(1, labels, values)


class Classify(_Classes):
    balance = 1.0

    def __init__(self, task: Classification) -> None:
        super().__init__(len(task.classes))
        self.task = task

    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        return np.array(int(case["truth"]))

    def scarce(self, targets: np.ndarray) -> list[tuple[np.ndarray, int]]:
        members = [np.flatnonzero(targets == label) for label in np.unique(targets)]
        return [(rows, max(map(len, members)) - len(rows)) for rows in members]

    def scores(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return (outputs.argmax(1) == targets).float()

    def answer(self, output: torch.Tensor, case: Case, window: Window) -> tuple[Row, Files]:
        return class_row(self.task, output.double().softmax(0).tolist()), {}


class Segment(_Classes):
    balance = 0.5

    def __init__(self, task: Segmentation, data: Path) -> None:
        super().__init__(len(task.labels) + 1)
        self.labels, self.data = sorted(task.labels), data
        self.ignored = [task.ignore_label] if task.ignore_label else []
        self.ignores = bool(self.ignored)

    def target(self, case: Case, window: Window, size: Sequence[int]) -> np.ndarray:
        kind = np.min_scalar_type(self.outputs)
        if blank_shape(case["truth"]):
            return np.zeros(size, kind)
        path, grid = (
            self.data / case["truth"],
            grid_of(self.data / case["image"], window.source_shape),
        )
        try:
            mask = align(read_mask(path, self.labels + self.ignored), grid)
        except WrongGrid as error:
            raise FileError(path, f"does not lie on its image, which has {grid}") from error
        small = resize_labels(window.cut(mask), size)
        numbers = np.searchsorted([0, *self.labels], small)
        return np.where(np.isin(small, self.ignored), self.outputs, numbers).astype(kind)

    def scarce(self, targets: np.ndarray) -> list[tuple[np.ndarray, int]]:
        """Only cases with a finding. A stray empty mask must not become half of the training."""
        rows = np.flatnonzero([(mask % self.outputs).any() for mask in targets])
        return [(rows, max(len(targets) - 2 * len(rows), 0))] if len(rows) else []

    def scores(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The mean Dice of the labels. One that neither mask has counts as 1."""
        found, targets = outputs.max(1).indices.flatten(1), targets.long().flatten(1)
        if self.ignores:
            found, targets = found * (targets < self.outputs), targets % self.outputs
        right = (found == targets).float()
        predicted = self._by_label(found, torch.ones_like(right))
        shared, sizes = self._dice_parts(targets, right, predicted)
        return (shared / sizes).nan_to_num(1).mean(1)

    def answer(self, output: torch.Tensor, case: Case, window: Window) -> tuple[Row, Files]:
        chances = output.contiguous().softmax(0).numpy()
        return {}, segmentation_files(self.data / case["image"], chances, window, self.labels)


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

    def adapt(self, targets: np.ndarray, recipe: Recipe) -> None:
        # A quantity that no training case has stays NaN, and so goes unanswered.
        self.offset.copy_(torch.from_numpy(np.array(targets)).nanmean(0))

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor, recipe: Recipe) -> torch.Tensor:
        wanted = (targets - self.offset) / self._UNIT
        known = wanted.isfinite()
        losses = functional.smooth_l1_loss(outputs, wanted.where(known, 0), reduction="none")
        return (losses * known).sum() / known.sum().clamp(min=1)

    def scores(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """One less the mean relative error."""
        return 1 - (outputs * self._UNIT + self.offset - targets).expm1().abs().nanmean(1)

    def answer(self, output: torch.Tensor, case: Case, window: Window) -> tuple[Row, Files]:
        values = (output * self._UNIT + self.offset.cpu()).exp() * window.extent
        return dict(zip(self.names, values.tolist(), strict=True)), {}


def objective_for(task: AnyTask, data: Path) -> Objective:
    if isinstance(task, Classification):
        return Classify(task)
    return Segment(task, data) if isinstance(task, Segmentation) else Measure(task)
