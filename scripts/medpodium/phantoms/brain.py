"""A T2-weighted MRI of a fetal brain, its seven tissues and its five lengths.

Axes run to the right, the front and the top. Shapes are placed in units of the cerebrum's radii.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from medpodium.phantoms.paint import clouds

FLUID, CORTEX, WHITE, VENTRICLES, CEREBELLUM, DEEP_GREY, BRAINSTEM = range(1, 8)
_BRIGHTNESS = np.array([0, 880, 360, 590, 980, 470, 430, 290], np.float32)
_FLUID_DEPTH = 0.13
_CORTEX_DEPTH = 0.12

Points = list[np.ndarray]


@dataclass(frozen=True)
class Brain:
    """A scan and its truth."""

    image: np.ndarray
    labels: np.ndarray
    spacing_mm: tuple[float, ...]
    lengths_mm: dict[str, float]


def draw_brain(
    rng: np.random.Generator, shape: tuple[int, ...], weeks: float, pathological: bool
) -> Brain:
    """Draw a brain in a cubic field of view, so that a shape of unequal sides is anisotropic."""
    radii = (23 + 1.3 * (weeks - 21)) * np.array([1, 1.24, 0.86]) * rng.normal(1, 0.035, 3)
    # The view grows more slowly than the brain, so older brains also fill more voxels.
    view_mm = radii.max() * rng.uniform(2.45, 2.6) + 8
    spacing_mm = tuple(round(float(view_mm / side), 2) for side in shape)
    points = _pose(rng, shape, spacing_mm, radii)

    callosum = rng.uniform(0.4, 0.5)
    cerebellum = (0.47 + 0.006 * (weeks - 21)) * rng.normal(0.92 if pathological else 1, 0.04)
    vermis = 0.5 * cerebellum * rng.normal(1, 0.05)
    swelling = rng.uniform(1.45, 2) if pathological else rng.uniform(0.9, 1.2)
    labels = _cerebrum(rng, points, weeks, callosum)
    _add_centre(labels, points, swelling)
    _add_hindbrain(labels, points, cerebellum, vermis)
    half_lengths = {
        "LCC": callosum * radii[1],
        "HV": vermis * radii[2],
        "bBIP": radii[0],
        "sBIP": (1 + _FLUID_DEPTH) * radii[0],
        "TCD": cerebellum * radii[0],
    }
    lengths_mm = {name: 2 * float(half) for name, half in half_lengths.items()}
    return Brain(_scan(rng, labels), labels, spacing_mm, lengths_mm)


def _pose(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    spacing_mm: tuple[float, ...],
    radii: np.ndarray,
) -> Points:
    """Each voxel's place in a head that is a little off centre and turned."""
    axes = [
        ((np.arange(side) - (side - 1) / 2 + rng.uniform(-1, 1)) * step).astype(np.float32)
        for side, step in zip(shape, spacing_mm, strict=True)
    ]
    x, y, z = np.meshgrid(*axes, indexing="ij", sparse=True)
    yaw = rng.uniform(-0.04, 0.04)
    cos, sin = float(np.cos(yaw)), float(np.sin(yaw))
    wide, long, high = radii.tolist()
    return [(cos * x + sin * y) / wide, (cos * y - sin * x) / long, z / high - 0.18]


def _reach(points: Points, centre: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
    """Below 1 inside an ellipsoid."""
    x, y, z = ((p - c) / r for p, c, r in zip(points, centre, radii, strict=True))
    return np.sqrt(x * x + y * y + z * z)


def _cerebrum(
    rng: np.random.Generator, points: Points, weeks: float, callosum: float
) -> np.ndarray:
    x, y, z = points
    # The underside is flat, and most so at the front.
    underside = np.where(z < 0, z * (1.4 + 0.35 * np.tanh(3 * y)), z)
    reach = _reach([x, y, underside], (0, 0, 0), (1, 1, 1))
    folds = np.exp(-np.minimum((clouds(rng, reach.shape, 11) / 0.3) ** 2, 30))
    depth = 1 - reach - 0.011 * max(weeks - 19, 0) * folds
    # The hemispheres part along the midline, except where the corpus callosum joins them.
    apart = (_reach([0 * x, y, z], (0, 0, 0.05), (1, callosum, 0.4)) > 1) & (reach < 1)
    depth = np.where(apart, np.minimum(depth, np.abs(x) - 0.04 - 0.03 * folds), depth)
    labels = np.zeros(reach.shape, np.uint8)
    labels[reach < 1 + _FLUID_DEPTH] = FLUID
    labels[depth > 0] = CORTEX
    labels[depth > _CORTEX_DEPTH] = WHITE
    return labels


def _add_centre(labels: np.ndarray, points: Points, swelling: float) -> None:
    x, y, z = points
    out = np.abs(x)
    # Each ventricle arches over the deep grey matter, and splays towards the back.
    arched = [out + 0.2 * y - 0.25 * y * y, y, z + 0.75 * y * y]
    radii = (0.115 * swelling, 0.5 + 0.06 * swelling, 0.14 * swelling)
    horns = _reach(arched, (0.14 + 0.09 * swelling, -0.08, 0.24), radii)
    labels[(horns < 1) & (labels == WHITE)] = VENTRICLES
    labels[_reach([out, y, z], (0.17, 0.05, -0.14), (0.25, 0.28, 0.24)) < 1] = DEEP_GREY


def _add_hindbrain(labels: np.ndarray, points: Points, half_width: float, vermis: float) -> None:
    x, y, z = points
    lobe = 0.55 * half_width
    lobes = _reach([np.abs(x), y, z], (half_width - lobe, -0.48, -0.8), (lobe, 0.21, 0.9 * vermis))
    cerebellum = np.minimum(lobes, _reach(points, (0, -0.48, -0.8), (0.2, 0.19, vermis)))
    stem = _reach([x, y - 0.2 * (z + 0.7), z], (0, -0.13, -0.72), (0.17, 0.135, 0.52))
    labels[(cerebellum < 1.4) | ((stem < 1.25) & (labels == 0))] = FLUID
    labels[cerebellum < 1] = CEREBELLUM
    labels[(stem < 1) & (labels != DEEP_GREY)] = BRAINSTEM


def _scan(rng: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    """Blur, shade and add noise. The background stays zero, as after a reconstruction."""
    image = ndimage.gaussian_filter(_BRIGHTNESS[labels], 0.55)
    image *= rng.uniform(0.8, 1.2) * (1 + 0.035 * clouds(rng, labels.shape, 4))
    image += 20 * clouds(rng, labels.shape, 32) + 22 * clouds(rng, labels.shape, 16)
    return np.where(labels > 0, np.maximum(image.round(), 1), 0).astype(np.float32)
