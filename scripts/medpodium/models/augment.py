"""Random changes to a batch of training cases, with their masks."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import torch
from torch.nn import functional

from medpodium.config.recipes import Augmentation, Recipe

_SEAM = (0.42, 0.58)  # where a splice may cut, as a share of the width


def augment(
    inputs: torch.Tensor,
    targets: torch.Tensor,
    recipe: Recipe,
    turning_axes: int,
    rng: np.random.Generator,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Only the last `turning_axes` are turned and scaled, which leaves a clip's time alone."""
    if recipe.augment == Augmentation() and not recipe.patch:
        return inputs, targets
    inputs = _relight(inputs, recipe.augment, rng)
    has_masks = targets.ndim == inputs.ndim - 1
    pictures, masks = [], []
    for picture, target in zip(inputs, targets, strict=True):
        move = _Move(picture.shape[1:], recipe, turning_axes, inputs.device, rng)
        pictures.append(move(picture, "bilinear"))
        if has_masks:
            masks.append(move(target[None].float(), "nearest")[0].long())
    inputs, targets = torch.stack(pictures), torch.stack(masks) if has_masks else targets
    if recipe.augment.splice and rng.random() < recipe.augment.splice:
        seam = int(inputs.shape[-1] * rng.uniform(*_SEAM))
        return _spliced(inputs, seam), _spliced(targets, seam)
    return inputs, targets


def _spliced(batch: torch.Tensor, seam: int) -> torch.Tensor:
    """Each case takes all that lies right of the seam from the case before it."""
    return torch.cat([batch[..., :seam], batch[..., seam:].roll(1, 0)], -1)


class _Move:
    """One case's flips, and the part of it that is shown, with zeros beyond its edges."""

    def __init__(
        self,
        size: Sequence[int],
        recipe: Recipe,
        turning_axes: int,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        changes, sides = recipe.augment, np.array(size)
        shown = np.minimum(recipe.patch or sides, sides)
        self.flips = [axis for axis in changes.flip_axes if rng.random() < 0.5]
        reach = (sides * changes.shift).astype(int)
        start = rng.integers(0, sides - shown + 1) + rng.integers(-reach, reach + 1)
        self.padding = np.stack([-start, start + shown - sides], 1)[::-1].ravel().tolist()
        self.grid = None
        if changes.rotate or changes.scale or changes.stretch or changes.perspective:
            warp = _draw_warp(sides, changes, turning_axes, rng)
            self.grid = _grid(warp, sides, start, shown, turning_axes, device)

    def __call__(self, values: torch.Tensor, mode: str) -> torch.Tensor:
        if self.grid is None:  # whole pixels need no interpolation
            moved = functional.pad(values, self.padding)
        else:
            moved = functional.grid_sample(values[None], self.grid, mode, align_corners=False)[0]
        return moved.flip(self.flips)


def _draw_warp(
    sides: np.ndarray, changes: Augmentation, turning_axes: int, rng: np.random.Generator
) -> np.ndarray:
    """A projective matrix on pixels, counted from the centre."""
    block = np.eye(turning_axes) + changes.stretch * rng.uniform(-1, 1, (turning_axes,) * 2)
    block /= 1 + changes.scale * rng.uniform(-1, 1)
    for plane in combinations(range(turning_axes), 2):
        angle = np.radians(changes.rotate) * rng.uniform(-1, 1)
        turn = np.eye(turning_axes)
        turn[np.ix_(plane, plane)] = [np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]
        block = turn @ block
    warp, turning = np.eye(len(sides) + 1), slice(-turning_axes - 1, -1)
    warp[turning, turning] = block
    tilt = changes.perspective * rng.uniform(-1, 1, turning_axes)
    warp[-1, turning] = tilt * 2 / sides[-turning_axes:]
    return warp


def _grid(
    warp: np.ndarray,
    sides: np.ndarray,
    start: np.ndarray,
    shown: np.ndarray,
    turning_axes: int,
    device: torch.device,
) -> torch.Tensor:
    """Where each shown pixel comes from, for `grid_sample`: from -1 to 1, the last axis first."""
    places = torch.tensor(warp[:, -1], dtype=torch.float32, device=device)
    for axis, length in enumerate(shown):
        steps = np.arange(length) + start[axis] - (sides[axis] - 1) / 2
        places = places[..., None, :] + places.new_tensor(np.outer(steps, warp[:, axis]))
    places[..., -turning_axes - 1 : -1] /= places[..., -1:].clone()
    return (places[..., :-1] * places.new_tensor(2 / sides)).flip(-1)[None]


def _relight(inputs: torch.Tensor, changes: Augmentation, rng: np.random.Generator) -> torch.Tensor:
    def gains(most: float, channels: int = 1) -> torch.Tensor:
        shape = (len(inputs), channels, *[1] * (inputs.ndim - 2))
        return inputs.new_tensor(rng.uniform(1 - most, 1 + most, shape))

    if changes.contrast:
        mean = inputs.mean(tuple(range(1, inputs.ndim)), keepdim=True)
        inputs = ((inputs - mean) * gains(changes.contrast) + mean).clamp(min=0)
    inputs = inputs * (gains(changes.brightness) * gains(changes.colour, inputs.shape[1]))
    if changes.noise:
        noise = inputs.new_tensor(rng.standard_normal(inputs.shape, np.float32))
        inputs += noise * changes.noise * (gains(1) / 2)
    return inputs
