"""The metrics of a region's shape: surface distances and topology."""

from collections.abc import Collection

import numpy as np

from medpodium.io.grids import Grid
from medpodium.score.distances import Ruler
from medpodium.score.lattice import Lattice
from medpodium.score.patterns import euler_terms
from medpodium.score.runs import Runs
from medpodium.score.surfaces import Surface, find_surface
from medpodium.score.topology import betti_numbers

_BETTI = ("betti0", "betti1", "betti2")
_DISTANCES = ("hd95", "hd", "assd")


class ShapeScorer:
    """Compares regions on one grid."""

    def __init__(self, grid: Grid, metrics: Collection[str], tolerance: float | None) -> None:
        self._grid, self._metrics, self._tolerance = grid, set(metrics), tolerance
        self._lattice = Lattice.of(grid.shape)
        self._bits = self._lattice.blank_bits()
        self._ruler = Ruler(self._lattice, grid.steps, self._bits)

    def compare(self, reference: Runs, prediction: Runs) -> dict[str, float]:
        """The shape metrics that were asked for, and any others that cost nothing more."""
        true, predicted = self._surface(reference), self._surface(prediction)
        euler = self._euler(predicted)
        values = self._distances(true, predicted)
        values["euler_difference"] = abs(euler - self._euler(true))
        if self._metrics.intersection(_BETTI):
            betti = betti_numbers(prediction, self._lattice, euler) if predicted else (0, 0, 0)
            values.update(zip(_BETTI, betti, strict=True))
        return values

    def _surface(self, runs: Runs) -> Surface | None:
        return find_surface(runs, self._lattice, self._bits) if len(runs.starts) else None

    def _euler(self, surface: Surface | None) -> int:
        return int(np.dot(surface.tally, euler_terms(len(self._grid.shape)))) if surface else 0

    def _distances(self, true: Surface | None, predicted: Surface | None) -> dict[str, float]:
        if not (true and predicted):
            agree = not (true or predicted)
            distance = 0.0 if agree else self._grid.diagonal
            return dict.fromkeys(_DISTANCES, distance) | {"surface_dice": float(agree)}
        if not self._metrics.intersection((*_DISTANCES, "surface_dice")):
            return {}
        return self._ruler.metrics(true, predicted, self._metrics, self._tolerance)
