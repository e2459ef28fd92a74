"""The one training loop.

Every random draw follows from the seed and the step's number. So batches can be made ahead in any
order, and a job that resumes at any step goes on exactly as an unbroken one.
"""

import math
import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import torch
from torch import nn

from medpodium.config.recipes import Recipe
from medpodium.io.errors import InputError
from medpodium.io.folders import whole_file
from medpodium.models.augment import augment
from medpodium.models.devices import forward, training_type
from medpodium.models.objectives import Objective
from medpodium.models.samples import Fetcher, Samples
from medpodium.models.schedules import rate_share

CURVE = ["epoch", "training_loss", "validation_loss", "validation_score", "kept"]
SAVE_EVERY_S = 60.0
_QUICK_SAVE_S = 3.0  # a state that takes longer to write is saved less often
Epoch = dict[str, float]


@dataclass
class _Progress:
    steps: int = 0
    losses: list[float] = field(default_factory=list)  # of the epoch under way
    curve: list[Epoch] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Any] = field(default_factory=dict)


@dataclass
class Loop:
    """Trains `network` but for its `frozen` part, and leaves it with the best epoch's weights."""

    network: nn.Module
    frozen: nn.Module | None
    objective: Objective
    training: Samples
    validation: Samples | None
    recipe: Recipe
    turning_axes: int
    device: torch.device
    seed: Sequence[int]

    def __post_init__(self) -> None:
        self.objective.adapt(self.training.targets, self.recipe)
        resampled = self.recipe.balance == "resample"
        self._scarce = self.objective.scarce(self.training.targets) if resampled else []
        cases = len(self.training) + sum(lacking for _, lacking in self._scarce)
        self._epoch_steps = math.ceil(cases / self.recipe.batch_size)
        self._numbers = training_type(self.device, self.recipe.mixed_precision)
        self._optimiser = self._make_optimiser()
        self._scaler = torch.GradScaler(self.device.type, enabled=self._numbers == torch.float16)
        self._progress, self.fetcher = _Progress(), Fetcher(self.device)

    def _make_optimiser(self) -> torch.optim.Optimizer:
        self.network.requires_grad_(True)
        if self.frozen is not None:
            self.frozen.requires_grad_(False)
        learnt = [each for each in self.network.parameters() if each.requires_grad]
        rate, decay = self.recipe.learning_rate, self.recipe.weight_decay
        if self.recipe.optimiser == "sgd":
            return torch.optim.SGD(learnt, rate, momentum=0.9, weight_decay=decay)
        kind = torch.optim.AdamW if self.recipe.optimiser == "adamw" else torch.optim.Adam
        return kind(learnt, rate, weight_decay=decay, fused=True)

    def run(self, checkpoint: Path) -> list[Epoch]:
        """Go on from `checkpoint` if it exists, keep it up to date, and give the learning curve."""
        if is_zipfile(checkpoint):  # a machine that goes down may leave it short
            self._restore(checkpoint)
        progress, due = self._progress, time.monotonic() + SAVE_EVERY_S
        self.fetcher = Fetcher(self.device)
        self._set_learning()
        for inputs, targets in self.fetcher.ahead(self._batch, self._steps_left()):
            self._step(inputs, targets)
            if progress.steps % self._epoch_steps == 0:
                self._close_epoch()
            if (began := time.monotonic()) >= due:
                self._save(checkpoint)
                took = time.monotonic() - began
                due = began + SAVE_EVERY_S * max(1, took / _QUICK_SAVE_S)
        if progress.best_weights:
            self.network.load_state_dict(progress.best_weights)
        kept = progress.best_epoch or self.recipe.epochs
        print(f"Kept epoch {kept}. Waited for data {self.fetcher.share_waited:.1%} of the time.")
        return [epoch | {"kept": epoch["epoch"] == kept} for epoch in progress.curve]

    def _rng(self, purpose: int, number: int) -> np.random.Generator:
        return np.random.default_rng([*self.seed, purpose, number])

    def _steps_left(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each step's number and rows. Rarer cases are topped up afresh in each epoch."""
        done = self._progress.steps
        for epoch in range(done // self._epoch_steps, self.recipe.epochs):
            rng = self._rng(1, epoch)
            copies = [np.resize(rng.permutation(rows), lacking) for rows, lacking in self._scarce]
            rows = rng.permutation(np.concatenate([np.arange(len(self.training)), *copies]))
            steps = enumerate(np.array_split(rows, self._epoch_steps), epoch * self._epoch_steps)
            yield from (step for step in steps if step[0] >= done)

    def _batch(self, step: tuple[int, np.ndarray]) -> tuple[torch.Tensor, torch.Tensor]:
        batch = self.training.batch(step[1], self.device)
        return augment(*batch, self.recipe, self.turning_axes, self._rng(2, step[0]))

    def _set_learning(self) -> None:
        self.network.train()
        if self.frozen is not None:
            self.frozen.eval()  # or its norms' statistics would still move

    def _step(self, inputs: torch.Tensor, targets: torch.Tensor) -> None:
        progress, recipe = self._progress, self.recipe
        seed_torch(self._rng(3, progress.steps), self.device)  # for dropout
        share = rate_share(
            recipe.schedule,
            (progress.steps + 0.5) / (recipe.epochs * self._epoch_steps),
            [epoch["validation_loss"] for epoch in progress.curve if "validation_loss" in epoch],
        )
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * share
        loss = self.objective.loss(forward(self.network, inputs, self._numbers), targets, recipe)
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        progress.steps += 1
        progress.losses.append(loss.item())
        if not math.isfinite(progress.losses[-1]):
            epoch = len(progress.curve) + 1
            raise InputError(f"Training diverged in epoch {epoch}. Lower 'learning_rate'.")

    def _close_epoch(self) -> None:
        progress, recipe = self._progress, self.recipe
        number = len(progress.curve) + 1
        epoch = {"training_loss": float(np.mean(progress.losses))}
        if self.validation and (number % recipe.validate_every == 0 or number == recipe.epochs):
            epoch |= self._validate(self.validation)
            best = progress.curve[progress.best_epoch - 1] if progress.best_epoch else None
            may_be_kept = recipe.keep != "last" and number > recipe.keep_after * recipe.epochs
            if may_be_kept and (not best or self._merit(epoch) > self._merit(best)):
                progress.best_epoch = number
                progress.best_weights = deepcopy(self.network.state_dict())
        figures = (f"{name.replace('_', ' ')} {value:.4f}" for name, value in epoch.items())
        print(f"epoch {number} of {recipe.epochs}: {', '.join(figures)}", flush=True)
        progress.curve.append({"epoch": number} | epoch)
        progress.losses.clear()

    def _merit(self, epoch: Epoch) -> tuple[float, ...]:
        """Of epochs with one score, as is common for accuracy, the lower loss wins."""
        merit = epoch["validation_score"], -epoch["validation_loss"]
        ordered = np.nan_to_num(merit if self.recipe.keep == "score" else merit[1:], nan=-np.inf)
        return tuple(ordered)

    @torch.no_grad()
    def _validate(self, samples: Samples) -> Epoch:
        self.network.eval()
        # Cases come sorted by name, and often so by class. Striding mixes them in each batch.
        count = math.ceil(len(samples) / (1 if self.recipe.patch else self.recipe.batch_size))
        rows = (np.arange(first, len(samples), count) for first in range(count))
        loss, scores = 0.0, []
        for inputs, targets in self.fetcher.ahead(lambda r: samples.batch(r, self.device), rows):
            outputs = forward(self.network, inputs, self._numbers)
            loss += self.objective.loss(outputs, targets, self.recipe).item() * len(inputs)
            scores.append(self.objective.scores(outputs, targets))
        self._set_learning()
        score = torch.cat(scores).double().nanmean().item()
        return {"validation_loss": loss / len(samples), "validation_score": score}

    def _stateful(self) -> dict[str, Any]:
        """Not the scaler, which soon finds its scale again. The next GPU may need none."""
        return {"network": self.network, "optimiser": self._optimiser}

    def _save(self, checkpoint: Path) -> None:
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        with whole_file(checkpoint) as draft:
            torch.save(state | {"progress": vars(self._progress)}, draft)
        waited = f"waited for data {self.fetcher.share_waited:.1%} of the time"
        print(f"Saved after {self._place()}; {waited}.", flush=True)

    def _restore(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, "cpu", weights_only=True)
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        self._progress = _Progress(**state["progress"])
        print(f"Resuming after {self._place()}.", flush=True)

    def _place(self) -> str:
        return f"step {self._progress.steps:,} of {self.recipe.epochs * self._epoch_steps:,}"


def seed_torch(rng: np.random.Generator, device: torch.device) -> None:
    """Far quicker than `torch.manual_seed`, which notes a call for each kind of absent device."""
    seed = int(rng.integers(2**32))
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
