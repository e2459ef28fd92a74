"""What the eight voxels round a corner add to a mask's surface area and Euler characteristic.

A pattern is a byte: bit 4z + 2y + x says whether the voxel at (z, y, x) of the 2 × 2 × 2 block is
foreground. A 2-D mask is taken as the cross-section of a prism, so its patterns have the same
voxels in both layers, and a unit length of the prism's wall has the outline's length as its area.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

_AXIS_BITS = (4, 2, 1)
Edge = tuple[int, int]  # a voxel inside the surface, and its neighbour outside
Point = tuple[float, ...]


def surface_areas(steps: Sequence[float]) -> np.ndarray:
    """Each pattern's area of marching-cubes surface, for voxels of size `steps` (z, y, x)."""
    z, y, x = steps
    squares = (_triangle_normals() * (y * x, z * x, z * y)) ** 2
    # Sorted sums come to the same last bit whichever way round the axes are.
    return np.sort(np.sqrt(np.sort(squares).sum(axis=2))).sum(axis=1)


@cache
def euler_terms(dimensions: int) -> np.ndarray:
    """Each pattern's term of the Euler characteristic, with foreground joined across faces only.

    That is voxels − pairs + squares − cubes, each counted at the block whose first voxel it holds.
    """
    patterns = np.arange(256)
    terms = np.zeros(256, np.int64)
    for axes in range(2**dimensions):
        cell = sum(1 << voxel for voxel in range(8) if voxel & axes == voxel)
        terms += (-1) ** axes.bit_count() * (patterns & cell == cell)
    return terms


@cache
def _triangle_normals() -> np.ndarray:
    """For each pattern, up to four triangles as normals whose length is the area."""
    normals = np.zeros((256, 4, 3))
    for pattern in range(1, 255):
        # Marching cubes cuts off the smaller side, each of its connected pieces on its own.
        side = pattern.bit_count() <= 4
        voxels = {voxel for voxel in range(8) if pattern >> voxel & 1 == side}
        triangles = [t for piece in _pieces(voxels) for t in _triangles(_outline(piece))]
        normals[pattern, : len(triangles)] = triangles
    return normals


def _pieces(voxels: set[int]) -> Iterator[list[int]]:
    while voxels:
        piece = [voxels.pop()]
        for voxel in piece:
            neighbours = voxels & {voxel ^ bit for bit in _AXIS_BITS}
            voxels -= neighbours
            piece += neighbours
        yield piece


def _outline(piece: list[int]) -> list[Point]:
    """The midpoints of the cube's edges that leave a piece, in order round it."""
    edges = [(v, v ^ bit) for v in piece for bit in _AXIS_BITS if v ^ bit not in piece]
    ring = [edges.pop()]
    while edges:
        ring.append(next(edge for edge in edges if _share_a_face(edge, ring[-1])))
        edges.remove(ring[-1])
    return [tuple((a & bit) / bit / 2 + (b & bit) / bit / 2 for bit in _AXIS_BITS) for a, b in ring]


def _share_a_face(first: Edge, second: Edge) -> bool:
    return any(len({voxel & bit for voxel in (*first, *second)}) == 1 for bit in _AXIS_BITS)


def _triangles(outline: list[Point]) -> list[Point]:
    """The normals of an outline's triangles.

    An outline that is not flat can be filled in several ways. The filling with the largest area
    is the one that surface-distance uses.
    """
    if len(outline) < 3:
        return []
    fillings = [
        [
            *_triangles(outline[: i + 1]),
            _normal(outline[0], outline[i], outline[-1]),
            *_triangles(outline[i:]),
        ]
        for i in range(1, len(outline) - 1)
    ]
    return max(fillings, key=lambda normals: sum(math.hypot(*normal) for normal in normals))


def _normal(a: Point, b: Point, c: Point) -> Point:
    u, v = ([p - q for p, q in zip(point, a, strict=True)] for point in (b, c))
    return tuple((u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2]) / 2 for i in range(3))
