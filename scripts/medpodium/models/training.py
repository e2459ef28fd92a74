"""The one training loop."""

import math
from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from medpodium.config.networks import Network
from medpodium.io.errors import InputError
from medpodium.models.objectives import Objective
from medpodium.models.samples import Samples

_LARGEST_SHIFT = 1 / 16  # of a side
_LARGEST_GAIN = 0.1


def fit(
    network: nn.Module,
    objective: Objective,
    training: Samples,
    validation: Samples | None,
    recipe: Network,
    rng: np.random.Generator,
) -> None:
    """Train, and keep the epoch with the best validation loss; with no such cases, the last."""
    batch_size = recipe.batch_size or (2 if training.targets[0].ndim == 3 else 8)
    steps = math.ceil(len(training) / batch_size)
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, fused=True)
    best_loss, best = math.inf, None
    for epoch in range(recipe.epochs):
        network.train()
        losses = []
        for step, rows in enumerate(np.array_split(rng.permutation(len(training)), steps)):
            progress = (epoch * steps + step + 0.5) / (recipe.epochs * steps)
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * _one_cycle(progress)
            inputs, targets = _augment(*training.batch(rows), rng)
            loss = objective.loss(network(inputs), targets)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        line = f"epoch {epoch + 1}: training loss {np.mean(losses):.4f}"
        if not np.isfinite(losses).all():
            raise InputError(f"Training diverged in epoch {epoch + 1}. Lower 'learning_rate'.")
        if validation:
            held_out = _mean_loss(network, objective, validation, batch_size)
            line += f", validation loss {held_out:.4f}"
            if held_out < best_loss:
                best_loss, best = held_out, deepcopy(network.state_dict())
        print(line, flush=True)
    if best:
        network.load_state_dict(best)


def _one_cycle(progress: float) -> float:
    """Up in a line over the first tenth, then down along a cosine."""
    return min(progress / 0.1, (1 + math.cos(math.pi * progress)) / 2)


def _augment(
    inputs: torch.Tensor, targets: torch.Tensor, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Shift the batch, and vary each case's brightness. No mirroring: sides can be labels."""
    reach = [int(side * _LARGEST_SHIFT) for side in reversed(inputs.shape[2:])]
    shifts = [int(rng.integers(-most, most + 1)) for most in reach]
    padding = [amount for shift in shifts for amount in (shift, -shift)]
    gain = 1 + rng.uniform(-_LARGEST_GAIN, _LARGEST_GAIN, (len(inputs), *[1] * (inputs.ndim - 1)))
    inputs = functional.pad(inputs, padding) * torch.from_numpy(gain).float()
    is_mask = targets.ndim == inputs.ndim - 1
    return inputs, functional.pad(targets.long(), padding) if is_mask else targets


@torch.no_grad()
def _mean_loss(
    network: nn.Module, objective: Objective, samples: Samples, batch_size: int
) -> float:
    network.eval()
    total = 0.0
    # Cases come sorted by name, and often so by class. Striding mixes them in each batch.
    batches = math.ceil(len(samples) / batch_size)
    for first in range(batches):
        inputs, targets = samples.batch(np.arange(first, len(samples), batches))
        total += objective.loss(network(inputs), targets).item() * len(inputs)
    return total / len(samples)
