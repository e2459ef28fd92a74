"""Betti numbers, with foreground joined across faces and background across corners too.

Components and cavities are counted by joining runs. Tunnels then follow from the Euler
characteristic, which is a sum over the surface's patterns.
"""

from typing import Any

import numpy as np

from medpodium.score.compiled import inlined, kernel, u64
from medpodium.score.lattice import Lattice
from medpodium.score.runs import Runs

_ONE = u64(1)


def betti_numbers(runs: Runs, lattice: Lattice, euler: int) -> tuple[int, int, int]:
    """The components, tunnels (in 2-D, holes) and cavities of a mask that is not empty."""
    rows = *_index_rows(*runs, lattice.height, lattice.width), lattice.height + 1
    components = _count_components(*rows)
    cavities = _count_cavities(*rows) if lattice.solid else 0
    return components, components + cavities - euler, cavities


@kernel
def _index_rows(
    starts: np.ndarray, lengths: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's left end and the place after its right one, and each row's first run.

    A plane has one row more than `height`. That and the first and last plane are empty, so every
    row with a run has eight neighbours.
    """
    stride, lowest = height + 1, starts[0] // (height * width)
    planes = starts[-1] // (height * width) - lowest + 1
    firsts = np.zeros((planes + 2) * stride + 3, np.uint32)
    lefts, rights = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    row_start, row = -width, 0
    for i in range(len(starts)):
        if starts[i] >= row_start + width:
            z, y = divmod(starts[i] // width, height)
            row_start, row = (z * height + y) * width, (z - lowest + 1) * stride + y + 1
        lefts[i], rights[i] = starts[i] - row_start, starts[i] - row_start + lengths[i]
        firsts[u64(row + 1)] += 1
    for row in range(1, len(firsts)):
        firsts[row] += firsts[row - 1]
    return lefts, rights, firsts


@kernel
def _count_components(
    lefts: np.ndarray, rights: np.ndarray, firsts: np.ndarray, stride: int
) -> int:
    parents, count = _singletons(len(lefts)), len(lefts)
    for row in range(stride + 1, len(firsts) - stride - 2):
        first, end = _runs_of(firsts, row)
        if first == end:
            continue
        for other in (row - 1, row - stride):
            i, (j, other_end) = first, _runs_of(firsts, other)
            while i < end and j < other_end:
                if max(lefts[i], lefts[j]) < min(rights[i], rights[j]):
                    count -= _join(parents, i, j)
                i, j = i + u64(rights[i] <= rights[j]), j + u64(rights[j] <= rights[i])
    return count


@kernel
def _count_cavities(lefts: np.ndarray, rights: np.ndarray, firsts: np.ndarray, stride: int) -> int:
    # Gap i lies between runs i − 1 and i of one row. There is no gap 0, so that is the outside.
    parents, count = _singletons(len(lefts)), 0
    for row in range(stride + 1, len(firsts) - stride - 2):
        first, end = _runs_of(firsts, row)
        if end <= first + _ONE:
            continue
        begun, over = _covered_by_all_neighbours(lefts, rights, firsts, stride, row)
        for i in range(first + _ONE, end):
            count += 1
            if rights[i - _ONE] <= begun or lefts[i] >= over:
                count -= _join(parents, i, u64(0))
        for other in (row - 1, row - stride + 1, row - stride, row - stride - 1):
            j, other_end = _runs_of(firsts, other)
            i, j = first + _ONE, j + _ONE
            while i < end and j < other_end:
                if max(rights[i - _ONE], rights[j - _ONE]) <= min(lefts[i], lefts[j]):
                    count -= _join(parents, i, j)
                i, j = i + u64(lefts[i] <= lefts[j]), j + u64(lefts[j] <= lefts[i])
    return count


@inlined
def _covered_by_all_neighbours(
    lefts: np.ndarray, rights: np.ndarray, firsts: np.ndarray, stride: int, row: int
) -> tuple[int, int]:
    """Where the runs of every row round `row` have begun, and where the first row's are over."""
    begun, over = 0, 1 << 31
    for middle in (row - stride, row, row + stride):
        for other in range(middle - 1, middle + 2):
            first, end = _runs_of(firsts, other)
            if first == end:
                over = 0
            else:
                begun, over = max(begun, lefts[first]), min(over, rights[end - _ONE])
    return begun, over


@inlined
def _runs_of(firsts: np.ndarray, row: int) -> tuple[Any, Any]:
    return u64(firsts[u64(row)]), u64(firsts[u64(row + 1)])


@inlined
def _singletons(count: int) -> np.ndarray:
    parents = np.empty(count, np.uint32)
    for i in range(count):
        parents[i] = i
    return parents


@inlined
def _join(parents: np.ndarray, a: np.uint64, b: np.uint64) -> bool:
    """Put two items in one set. Returns whether they were in two."""
    # Rem's algorithm: climb from whichever has the higher parent, and splice on the way.
    while parents[a] != parents[b]:
        if parents[a] < parents[b]:
            a, b = b, a
        above = u64(parents[a])
        parents[a] = parents[b]
        if above == a:
            return True
        a = above
    return False
