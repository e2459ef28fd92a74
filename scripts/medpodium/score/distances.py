"""Distances between two surfaces, found once, and the metrics that reduce them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from medpodium.score.far import search_far
from medpodium.score.lattice import Lattice
from medpodium.score.near import search_near, shells_of
from medpodium.score.patterns import surface_areas
from medpodium.score.surfaces import Surface

# Exactly 95% of the area counts as reached, whichever way the sums happen to round.
_SHARE = 0.95 - 1e-10
_LOOKS_FOR_A_TARGET = 40  # about what the far search costs
_BINS = 4096


class Distances(NamedTuple):
    """How much of one surface lies at each distance from another. The farthest may be absent."""

    lengths: np.ndarray
    areas: np.ndarray
    whole_area: float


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
        whole_area = sum(way.whole_area for way in both)
        reductions = {
            "hd95": lambda: max(_percentile(way) for way in both),
            "hd": lambda: max(way.lengths[way.areas > 0].max() for way in both),
            "assd": lambda: sum((way.lengths * way.areas).sum() for way in both) / whole_area,
            "surface_dice": lambda: _share_within(both, reach),
        }
        return {name: float(reduce()) for name, reduce in reductions.items() if name in names}

    def _measure(self, source: Surface, target: Surface, share: float, reach: float) -> Distances:
        """Distances for the nearest `share` of the source's area, and for all within `reach`."""
        whole_area = float((source.tally * self._areas).sum())
        steps, ends, lengths = self._shells
        least_shells = int(lengths.searchsorted(reach, "right"))
        budget = _LOOKS_FOR_A_TARGET * len(target.places) + len(source.places)
        areas, places, patterns = search_near(
            *(source.places, source.patterns, self._areas, target.places, steps, ends),
            *(least_shells, share * whole_area, budget, self._bits),
        )
        reached = len(areas) >= least_shells and reach <= lengths[-1]
        lengths = lengths[: len(areas)]
        if len(places) and not (reached and areas.sum() >= share * whole_area):
            far = search_far(places, target.places, self._lattice, self._spacing)
            lengths = np.concatenate([lengths, far])
            areas = np.concatenate([areas, self._areas[patterns]])
        return Distances(lengths, areas, whole_area)


def _percentile(distances: Distances) -> float:
    """The first length at which 95% of the area is reached."""
    lengths, areas, wanted = distances.lengths, distances.areas, _SHARE * distances.whole_area
    if len(lengths) > _BINS:  # find the bin that holds it, and sort that alone
        bins = (lengths * (_BINS / lengths.max())).astype(np.intp)
        up_to = np.bincount(bins, areas).cumsum()
        chosen = up_to.searchsorted(wanted)
        inside = bins == chosen
        lengths, areas = lengths[inside], areas[inside]
        wanted -= up_to[chosen - 1] if chosen else 0
    order = lengths.argsort()
    return lengths[order[min(areas[order].cumsum().searchsorted(wanted), len(order) - 1)]]


def _share_within(both: Sequence[Distances], tolerance: float) -> float:
    within = sum(way.areas[way.lengths <= tolerance].sum() for way in both)
    return min(within / sum(way.whole_area for way in both), 1.0)
