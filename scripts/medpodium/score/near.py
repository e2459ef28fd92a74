"""Short distances between surfaces, found by looking outward from each corner.

Nearly all of a fair prediction's surface lies within a few voxels of the true one.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from medpodium.score.compiled import kernel, u64
from medpodium.score.lattice import REACH, Lattice


class Shells(NamedTuple):
    """Every step within reach, grouped by length."""

    steps: np.ndarray  # in places of the lattice, the shortest first
    ends: np.ndarray  # where each group ends in `steps`
    lengths: np.ndarray  # each group's length


@lru_cache(maxsize=8)
def shells_of(lattice: Lattice, spacing: Sequence[float]) -> Shells:
    depth = min(REACH, lattice.depth) * lattice.solid
    z, y, x = np.mgrid[-depth : depth + 1, -REACH : REACH + 1, -REACH : REACH + 1].reshape(3, -1)
    lengths = np.sqrt((z * spacing[0]) ** 2 + (y * spacing[1]) ** 2 + (x * spacing[2]) ** 2)
    # Only a whole ball will do: no step that is left out may be shorter than one that is kept.
    inside = np.flatnonzero(lengths <= REACH * min(spacing if lattice.solid else spacing[1:]))
    order = inside[np.argsort(lengths[inside], kind="stable")]
    distinct, counts = np.unique(lengths[order], return_counts=True)
    return Shells((z * lattice.plane + y * lattice.row + x)[order], counts.cumsum(), distinct)


@kernel
def search_near(
    places: np.ndarray,
    patterns: np.ndarray,
    areas: np.ndarray,
    targets: np.ndarray,
    steps: np.ndarray,
    ends: np.ndarray,
    least_shells: int,
    enough_area: float,
    budget: int,
    bits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Search shell by shell for the `targets` nearest to `places`.

    Stops once `least_shells` are done and `enough_area` is found, or before a shell that would
    take the number of looks past `budget`. Returns the area found in each shell that was searched,
    and the places and patterns that are left.
    """
    for i in range(len(targets)):
        bits[u64(targets[i] >> 6)] |= u64(1) << u64(targets[i] & 63)
    left_places, left_patterns = np.empty_like(places), np.empty_like(patterns)
    found = np.zeros(len(ends))
    left, shell, start, covered = len(places), 0, 0, 0.0
    while left and shell < len(ends) and (shell < least_shells or covered < enough_area):
        budget -= left * (ends[shell] - start)
        if budget < 0:
            break
        kept, area = u64(0), 0.0
        for i in range(left):
            place, pattern, seen = places[i], patterns[i], u64(0)
            for j in range(u64(start), u64(ends[shell])):
                other = u64(place + steps[j])
                seen |= bits[other >> u64(6)] >> (other & u64(63))
            # Hits and misses alternate at random, so there is no branch on them.
            seen &= u64(1)
            area += areas[pattern] * np.int64(seen)
            left_places[kept], left_patterns[kept] = place, pattern
            kept += u64(1) - seen
        places, patterns, left = left_places, left_patterns, int(np.int64(kept))
        found[shell], start = area, ends[shell]
        covered += area
        shell += 1
    for i in range(len(targets)):
        bits[u64(targets[i] >> 6)] = 0
    return found[:shell], places[:left], patterns[:left]
