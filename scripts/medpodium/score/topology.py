"""Betti numbers, with foreground joined across faces and background across corners too.

Components and cavities are counted by joining runs. Tunnels then follow from the Euler
characteristic, which is a sum over the surface's patterns.
"""

import numpy as np

from medpodium.score.compiled import inlined, kernel, u64
from medpodium.score.lattice import Lattice
from medpodium.score.runs import Runs

_ONE = u64(1)


def betti_numbers(runs: Runs, lattice: Lattice, euler: int) -> tuple[int, int, int]:
    """The components, tunnels (in 2-D, holes) and cavities of a mask that is not empty."""
    components, cavities = _count_pieces(*runs, lattice.height, lattice.width)
    return components, components + cavities - euler, cavities


@kernel
def _count_pieces(
    starts: np.ndarray, lengths: np.ndarray, height: int, width: int
) -> tuple[int, int]:
    # Rows are numbered with an empty one on every side, so that each has eight neighbours.
    stride, lowest = height + 1, starts[0] // (height * width)
    planes = starts[-1] // (height * width) - lowest + 1
    firsts = np.zeros((planes + 2) * stride + 3, np.uint32)  # each row's first run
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

    # Gap i lies between runs i − 1 and i of one row. No run 0 has one, so gap 0 is the outside.
    run_parents, gap_parents = np.empty(len(starts), np.uint32), np.empty(len(starts), np.uint32)
    for i in range(len(starts)):
        run_parents[i] = gap_parents[i] = i
    components, cavities = len(starts), 0
    for row in range(stride + 1, (planes + 1) * stride):
        first, end = u64(firsts[u64(row)]), u64(firsts[u64(row + 1)])
        if first == end:
            continue
        for other in (row - 1, row - stride):
            i, j, other_end = first, u64(firsts[u64(other)]), u64(firsts[u64(other + 1)])
            while i < end and j < other_end:
                if max(lefts[i], lefts[j]) < min(rights[i], rights[j]):
                    components -= _join(run_parents, i, j)
                i, j = i + u64(rights[i] <= rights[j]), j + u64(rights[j] <= rights[i])
        if end - first == 1:
            continue
        cavities += int(np.int64(end - first)) - 1
        # A gap is open where some row beside it has not begun, or is over.
        begun, over = 0, width
        for dz in (-stride, 0, stride):
            for other in range(row + dz - 1, row + dz + 2):
                j, other_end = u64(firsts[u64(other)]), u64(firsts[u64(other + 1)])
                begun = max(begun, lefts[j] if j < other_end else width)
                over = min(over, rights[other_end - _ONE] if j < other_end else 0)
        for i in range(first + _ONE, end):
            if rights[i - _ONE] <= begun or lefts[i] >= over:
                cavities -= _join(gap_parents, i, u64(0))
        for other in (row - 1, row - stride + 1, row - stride, row - stride - 1):
            i, j = first + _ONE, u64(firsts[u64(other)]) + _ONE
            other_end = u64(firsts[u64(other + 1)])
            while i < end and j < other_end:
                if max(rights[i - _ONE], rights[j - _ONE]) <= min(lefts[i], lefts[j]):
                    cavities -= _join(gap_parents, i, j)
                i, j = i + u64(lefts[i] <= lefts[j]), j + u64(lefts[j] <= lefts[i])
    return components, cavities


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
