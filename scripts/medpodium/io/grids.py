"""Where an array's voxels lie in space, and how to bring one array onto another's grid."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from medpodium.io.errors import InputError

# Headers keep single precision and tools round them further. Within these bounds two headers
# describe the same grid.
_SPACING_TOLERANCE = 5e-4  # relative
_DIRECTION_TOLERANCE = 3e-3  # of a direction cosine
_ORIGIN_TOLERANCE = 0.05  # in voxels


class WrongGrid(InputError):
    """Two arrays whose voxels do not lie on one another."""


@dataclass(frozen=True)
class Grid:
    """An array's place in space. A picture has a shape and nothing else.

    `shape` and `spacing_mm` are in array order (z, y, x). `origin` and `direction` are as
    SimpleITK gives them: in x, y, z order, in LPS space. Left out, they are zero and the identity.
    """

    shape: tuple[int, ...]
    spacing_mm: tuple[float, ...] | None = None
    origin: tuple[float, ...] | None = None
    direction: tuple[float, ...] | None = None

    @property
    def steps(self) -> tuple[float, ...]:
        """The spacing in this grid's `unit`."""
        return self.spacing_mm or (1.0,) * len(self.shape)

    @property
    def unit(self) -> str:
        return "px" if self.spacing_mm is None else "mm"

    @property
    def diagonal(self) -> float:
        """The length from one outer corner to the opposite one, which no distance exceeds."""
        return math.hypot(*(n * step for n, step in zip(self.shape, self.steps, strict=True)))

    def __str__(self) -> str:
        size = " × ".join(map(str, self.shape[::-1]))
        if self.spacing_mm is None:
            return f"{size} pixels"
        spacing = " × ".join(f"{step:.6g}" for step in self.spacing_mm[::-1])
        axes = " ".join(map(_vector, _axes(self)[::-1]))
        return f"{size} voxels of {spacing} mm, origin {_vector(_origin(self))}, axes {axes}"


@dataclass(frozen=True, eq=False)
class Volume:
    """An array and its grid."""

    voxels: np.ndarray
    grid: Grid


def align(volume: Volume, grid: Grid) -> np.ndarray:
    """The voxels in the axis order and sense of `grid`. Nothing is ever resampled."""
    own = volume.grid
    if own == grid:
        return volume.voxels
    if own.spacing_mm and grid.spacing_mm and len(own.shape) == len(grid.shape):
        cosines = _axes(grid) @ _axes(own).T
        order = np.abs(cosines).argmax(axis=1)
        flipped = cosines[np.arange(len(order)), order] < 0
        if _same_voxels(own, order, flipped, grid):
            return np.flip(volume.voxels.transpose(order), tuple(np.flatnonzero(flipped)))
    raise WrongGrid(f"is on a grid of {own}, but the reference is on one of {grid}")


def upright(grid: Grid) -> tuple[list[int], list[int]]:
    """The order and flips that bring the array's axes nearest to superior, posterior and left."""
    # Row: a direction in space. Column: an axis of the array. Both in the order z, y, x.
    cosines = _axes(grid).T[::-1]
    axes = max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
    return list(axes), [way for way, axis in enumerate(axes) if cosines[way, axis] < 0]


def _same_voxels(own: Grid, order: np.ndarray, flipped: np.ndarray, grid: Grid) -> bool:
    """Whether `own`, with its axes put in `order` and some `flipped`, is `grid`."""
    axes = _axes(own)[order] * np.where(flipped, -1, 1)[:, None]
    steps, wanted_steps = np.take(own.steps, order), np.array(grid.steps)
    if not (
        tuple(np.take(own.shape, order)) == grid.shape
        and np.allclose(steps, wanted_steps, rtol=_SPACING_TOLERANCE, atol=0)
        and np.allclose(axes, _axes(grid), rtol=0, atol=_DIRECTION_TOLERANCE)
    ):
        return False
    # A flip moves the origin to the far end, and the rounding of the axes moves it a little more.
    moved = (np.array(grid.shape) - 1) * flipped
    slack = 2 * moved @ np.abs(axes * steps[:, None] - _axes(grid) * wanted_steps[:, None]).max(1)
    off_by = (_origin(own) - (moved * steps) @ axes - _origin(grid)) @ _axes(grid).T
    return bool((np.abs(off_by) <= _ORIGIN_TOLERANCE * wanted_steps + slack).all())


def _axes(grid: Grid) -> np.ndarray:
    """Row i is the direction in space of the array's axis i."""
    n = len(grid.shape)
    matrix = np.eye(n) if grid.direction is None else np.reshape(grid.direction, (n, n))
    return matrix.T[::-1]


def _origin(grid: Grid) -> np.ndarray:
    return np.zeros(len(grid.shape)) if grid.origin is None else np.array(grid.origin)


def _vector(values: np.ndarray) -> str:
    return f"({', '.join(f'{round(value, 4) + 0.0:.7g}' for value in values.tolist())})"
