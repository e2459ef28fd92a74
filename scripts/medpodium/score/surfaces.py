"""A mask's surface: the voxel corners that have both foreground and background round them."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from medpodium.score.compiled import inlined, kernel, u64
from medpodium.score.lattice import Lattice
from medpodium.score.runs import Runs

_ONE, _ALL = u64(1), ~u64(0)


class Surface(NamedTuple):
    places: np.ndarray  # int64, rising: each corner's place in the lattice
    patterns: np.ndarray  # uint8: the voxels round it
    tally: np.ndarray  # how often each of the 256 patterns occurs


def find_surface(runs: Runs, lattice: Lattice, bits: np.ndarray) -> Surface:
    """The surface of a mask that is not empty. Outside the grid is background."""
    layout = lattice.height, lattice.width, lattice.row, lattice.plane, lattice.first
    rows = _paint(*runs, *layout, lattice.solid, bits)
    return Surface(*_read_corners(rows, lattice.row >> 6, lattice.plane * lattice.solid >> 6, bits))


@kernel
def _paint(
    starts: np.ndarray,
    lengths: np.ndarray,
    height: int,
    width: int,
    row: int,
    plane: int,
    first: int,
    solid: bool,
    bits: np.ndarray,
) -> np.ndarray:
    """Set the runs' bits. Returns the first word of each row of corners that lies beside a run."""
    lowest, highest = starts[0] // (height * width), starts[-1] // (height * width)
    rows = plane // row
    beside = np.zeros((highest - lowest + 2) * rows, np.bool_)
    row_start, row_place = -width, 0
    for i in range(len(starts)):
        if starts[i] >= row_start + width:
            z, y = divmod(starts[i] // width, height)
            row_start, row_place = (z * height + y) * width, first + z * plane + y * row
            for own in ((z - lowest) * rows + y, (z - lowest + solid) * rows + y):
                beside[own] = beside[own + 1] = True
        _fill(bits, row_place + starts[i] - row_start, lengths[i])
    words, count = np.empty(min(len(beside), 4 * len(starts)), np.int64), 0
    for i in range(len(beside)):
        if beside[i]:
            words[count] = first + lowest * plane + i * row >> 6
            count += 1
    return words[:count]


@kernel
def _read_corners(
    rows: np.ndarray, up: int, back: int, bits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the surface in `rows`, and clear them. A row is `up` words, and a plane `back`."""
    count = 0
    for start in rows:
        for word in range(start, start + up):
            count += _count_bits(_mixed_corners(bits, word, up, back))
    places, patterns, found = np.empty(count, np.int64), np.empty(count, np.uint8), u64(0)
    for start in rows:
        for word in range(start, start + up):
            found = _list_corners(bits, word, up, back, places, patterns, found)
    for start in rows:
        for word in range(start, start + up):
            bits[u64(word)] = 0
    tally = np.zeros(256, np.int64)
    for pattern in patterns:
        tally[pattern] += 1
    return places, patterns, tally


@inlined
def _fill(bits: np.ndarray, start: int, length: int) -> None:
    last = start + length - 1
    word, ones = start >> 6, _ALL << u64(start & 63)
    while word < last >> 6:
        bits[u64(word)] |= ones
        word, ones = word + 1, _ALL
    bits[u64(word)] |= ones & (_ALL >> u64(63 - (last & 63)))


@inlined
def _before_and_after(bits: np.ndarray, word: int) -> tuple[np.uint64, np.uint64]:
    """For 64 corners of a row, the voxel on either side of each."""
    after = bits[u64(word)]
    return after << _ONE | bits[u64(word - 1)] >> u64(63), after


@inlined
def _voxels_round(bits: np.ndarray, word: int, up: int, back: int) -> tuple[np.uint64, ...]:
    """Eight words, of which word i has bit i of the pattern of each of 64 corners."""
    a, b = _before_and_after(bits, word - back - up)
    c, d = _before_and_after(bits, word - back)
    e, f = _before_and_after(bits, word - up)
    g, h = _before_and_after(bits, word)
    return a, b, c, d, e, f, g, h


@inlined
def _mixed_corners(bits: np.ndarray, word: int, up: int, back: int) -> np.uint64:
    a, b, c, d, e, f, g, h = _voxels_round(bits, word, up, back)
    return (a | b | c | d | e | f | g | h) & ~(a & b & c & d & e & f & g & h)


@inlined
def _list_corners(
    bits: np.ndarray,
    word: int,
    up: int,
    back: int,
    places: np.ndarray,
    patterns: np.ndarray,
    found: np.uint64,
) -> np.uint64:
    voxels = _voxels_round(bits, word, up, back)
    mixed = _mixed_corners(bits, word, up, back)
    while mixed:
        bit = trailing_zeros(mixed)
        pattern = u64(0)
        for i in range(8):
            pattern |= (voxels[i] >> bit & _ONE) << u64(i)
        places[found], patterns[found] = (word << 6) + np.int64(bit), pattern
        found += _ONE
        mixed &= mixed - _ONE
    return found


@inlined
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler makes one instruction of this
        word &= word - _ONE
        count += 1
    return count
