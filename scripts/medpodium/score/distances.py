"""Distances between two surfaces, found once, and the metrics that reduce them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from medpodium.score.compiled import kernel, u64
from medpodium.score.far import search_far
from medpodium.score.lattice import Lattice
from medpodium.score.near import search_near, shells_of
from medpodium.score.patterns import surface_areas
from medpodium.score.surfaces import Surface

_SHARE = 0.95
_TIE = 1e-11  # of the whole area: more than rounding changes a sum by
_LOOKS_FOR_A_TARGET = 40  # about what the far search costs
_BINS = 4096


class Distances(NamedTuple):
    """How far the parts of one surface lie from another. The farthest may be left out."""

    shell_lengths: np.ndarray  # rising
    shell_areas: np.ndarray  # the area found at each of those
    far_lengths: np.ndarray  # of the corners beyond the last shell, one by one
    far_patterns: np.ndarray
    pattern_areas: np.ndarray
    whole_area: float

    def percentile(self) -> float | None:
        """The first length at which 95% of the area is reached. None if rounding would decide."""
        wanted = (_SHARE - _TIE) * self.whole_area
        lengths, covered = self.shell_lengths, self.shell_areas.cumsum()
        if covered[-1] < wanted:
            far = self.far_lengths, self.far_patterns, self.pattern_areas
            lengths, areas, before = _narrow_down(*far, wanted - covered[-1])
            order = lengths.argsort()
            lengths, covered = lengths[order], covered[-1] + before + areas[order].cumsum()
        beyond = (_SHARE + _TIE) * self.whole_area
        first, second = covered.searchsorted((wanted, beyond))
        return lengths[first] if first == second < len(lengths) else None

    def longest(self) -> float:
        return self.far_lengths.max(initial=self.shell_lengths[-1])

    def length_times_area(self) -> float:
        by_pattern = np.bincount(self.far_patterns, self.far_lengths, len(self.pattern_areas))
        far = (by_pattern * self.pattern_areas).sum()
        return far + (self.shell_lengths * self.shell_areas).sum()

    def area_within(self, length: float) -> float:
        far = self.pattern_areas[self.far_patterns[self.far_lengths <= length]].sum()
        return far + self.shell_areas[self.shell_lengths <= length].sum()


class Ruler:
    """Measures between the surfaces of one grid."""

    def __init__(self, lattice: Lattice, steps: Sequence[float], bits: np.ndarray) -> None:
        self._lattice, self._bits = lattice, bits
        self._spacing = (1.0, *map(float, steps))[-3:]
        self._areas = surface_areas(self._spacing)
        self._shells = shells_of(lattice, self._spacing)

    def metrics(
        self, a: Surface, b: Surface, names: Collection[str], tolerance: float | None
    ) -> dict[str, float]:
        """Those of `hd95`, `hd`, `assd` and `surface_dice` that are among `names`."""
        share = math.inf if "hd" in names or "assd" in names else _SHARE * ("hd95" in names)
        reach = tolerance if "surface_dice" in names and tolerance is not None else 0.0
        both = self._measure(a, b, share, reach), self._measure(b, a, share, reach)
        area = sum(way.whole_area for way in both)
        reductions = {
            "hd95": lambda: max(self._percentile(both[0], a, b), self._percentile(both[1], b, a)),
            "hd": lambda: max(way.longest() for way in both),
            "assd": lambda: sum(way.length_times_area() for way in both) / area,
            "surface_dice": lambda: min(sum(way.area_within(reach) for way in both) / area, 1),
        }
        return {name: float(reduce()) for name, reduce in reductions.items() if name in names}

    def _percentile(self, distances: Distances, source: Surface, target: Surface) -> float:
        if (length := distances.percentile()) is not None:
            return length
        # Exactly 95% lies within some length, as happens on tiny shapes. To round as
        # surface-distance does, add up as it does: corner by corner, by length and then by area.
        lengths = search_far(source.places, target.places, self._lattice, self._spacing)
        areas = self._areas[source.patterns]
        order = np.lexsort((areas, lengths))
        shares = areas[order].cumsum() / areas[order].sum()
        return lengths[order[shares.searchsorted(_SHARE)]]

    def _measure(self, source: Surface, target: Surface, share: float, reach: float) -> Distances:
        """Distances for the nearest `share` of the source's area, and for all within `reach`."""
        whole_area = float((source.tally * self._areas).sum())
        steps, ends, lengths = self._shells
        least_shells = int(lengths.searchsorted(reach, "right"))
        # The first shell, at one look for each corner, is always within this.
        budget = len(source.places) + _LOOKS_FOR_A_TARGET * len(target.places)
        areas, places, patterns = search_near(
            *(source.places, source.patterns, self._areas, target.places, steps, ends),
            *(least_shells, share * whole_area, budget, self._bits),
        )
        reached = len(areas) >= least_shells and reach <= lengths[-1]
        if len(places) and not (reached and areas.cumsum()[-1] >= share * whole_area):
            far = search_far(places, target.places, self._lattice, self._spacing)
        else:
            far, patterns = np.empty(0), patterns[:0]
        return Distances(lengths[: len(areas)], areas, far, patterns, self._areas, whole_area)


@kernel
def _narrow_down(
    lengths: np.ndarray, patterns: np.ndarray, areas: np.ndarray, wanted: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Bin the lengths, so that only the bin in which the area reaches `wanted` need be sorted.

    Returns that bin's lengths and areas, and the area in the bins before it.
    """
    longest = 0.0
    for length in lengths:
        longest = max(longest, length)
    scale = (_BINS - 0.5) / longest
    bin_areas, bin_sizes = np.zeros(_BINS), np.zeros(_BINS, np.int64)
    for i in range(len(lengths)):
        bin_areas[u64(lengths[i] * scale)] += areas[patterns[i]]
        bin_sizes[u64(lengths[i] * scale)] += 1
    chosen, before = 0, 0.0
    while chosen < _BINS - 1 and before + bin_areas[chosen] < wanted:
        chosen, before = chosen + 1, before + bin_areas[chosen]
    kept_lengths, kept_areas, kept = np.empty(bin_sizes[chosen]), np.empty(bin_sizes[chosen]), 0
    for i in range(len(lengths)):
        if int(lengths[i] * scale) == chosen:
            kept_lengths[kept], kept_areas[kept] = lengths[i], areas[patterns[i]]
            kept += 1
    return kept_lengths, kept_areas, before
