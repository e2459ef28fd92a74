"""The corners of a grid's voxels, laid out as one bit each.

A corner has the place of the voxel that follows it on every axis. Rows, planes and the whole are
padded, so that a step of up to `REACH` in any direction is one addition and needs no check.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

REACH = 8


class Lattice(NamedTuple):
    """A 3-D grid's layout. A 2-D grid has one plane, whose neighbour is itself."""

    depth: int
    height: int
    width: int
    row: int  # places from one row to the next; a multiple of 64
    plane: int  # places from one plane to the next
    first: int  # the place of the first corner
    solid: bool  # whether the grid is 3-D

    @classmethod
    def of(cls, shape: Sequence[int]) -> "Lattice":
        depth, height, width = (1, *map(int, shape))[-3:]
        row = -(-(width + 1 + REACH) // 64) * 64
        plane = row * (height + 1 + REACH)
        solid = len(shape) == 3
        first = plane * min(REACH, depth) * solid + row * (REACH + 1)
        return cls(depth, height, width, row, plane, first, solid)

    def blank_bits(self) -> np.ndarray:
        """A bit for every place. Kernels borrow such an array, and leave it blank."""
        places = 2 * self.first + self.plane * (self.depth + self.solid)
        return np.zeros(places // 64, np.uint64)
