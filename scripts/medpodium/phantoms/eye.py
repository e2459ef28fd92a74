"""An ultrasound clip of a moving eye, seen through the closed lid.

Points are complex numbers, with the globe as the unit circle. Bearings on its wall are in radians
from the back of the eye, where the macula lies, and are positive towards the optic disc.
"""

from enum import Enum

import cv2
import numpy as np

from medpodium.phantoms.paint import clouds, glow, inside, plane, shrink, stroke, to_bytes

_DISC = 0.4


class Finding(Enum):
    """What floats in the vitreous. Each value lists membranes as (from, to, lift off the wall)."""

    NORMAL = ()
    VITREOUS_DETACHED = ((-1.35, 1.35, 0.6),)
    MACULA_OFF_BILATERAL = ((_DISC, -1.85, 0.85), (_DISC, 1.9, 0.5))
    MACULA_OFF_TEMPORAL = ((_DISC, -1.95, 0.95),)
    MACULA_ON_NASAL = ((_DISC, 1.85, 0.36),)
    MACULA_ON_TEMPORAL = ((-0.55, -1.95, 0.36),)


def draw_eye(rng: np.random.Generator, shape: tuple[int, int, int], finding: Finding) -> np.ndarray:
    """A grey uint8 clip of shape (frames, height, width), cropped to the globe."""
    frames, height, width = shape
    x, y = plane(height, width)
    aspect = width / height
    side = int(rng.choice([-1, 1]))  # a left or a right eye
    centre = complex(rng.uniform(-0.07, 0.07), rng.uniform(-0.2, -0.06))
    radius = rng.uniform(0.6, 0.72)
    sector = np.abs(x * aspect) < rng.uniform(0.74, 0.9)
    tissue = _tissue(rng, ((x * aspect + 1j * y - centre) / radius).astype(np.complex64), side)
    gain, haze = rng.uniform(0.8, 1.15), rng.uniform(0.01, 0.07)
    speckle = _speckle(rng, height, width)
    gaze = rng.uniform(0.08, 0.22) * np.sin(np.linspace(0, rng.uniform(3, 7), frames) + _turn(rng))
    pivot = ((centre.real / aspect + 1) * width / 2, (centre.imag + 1) * height / 2)
    membranes = [_membrane(rng, frames, course, finding) for course in finding.value]
    thickness, echo = _membrane_look(rng, finding)
    lustre = 1 + 0.15 * clouds(rng, x.shape, 8)

    clip = np.empty(shape, np.uint8)
    for frame, angle in enumerate(gaze):
        canvas = np.zeros((2 * height, 2 * width), np.uint8)
        for membrane in membranes:
            points = centre + radius * (side * membrane[frame].real + 1j * membrane[frame].imag)
            stroke(canvas, points.real / aspect + 1j * points.imag, thickness)
        sheet = cv2.GaussianBlur(shrink(canvas, height, width), (0, 0), height / 130) * lustre
        still = np.maximum(tissue * speckle, echo * sheet * speckle**0.6)
        turn = cv2.getRotationMatrix2D(pivot, np.degrees(angle), 1)
        moved = cv2.warpAffine(still, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
        flicker = _speckle(rng, height, width)
        clip[frame] = to_bytes(gain * (moved * flicker**0.3 + haze * flicker**0.5) * sector)
    return clip


def _turn(rng: np.random.Generator) -> float:
    return rng.uniform(0, 2 * np.pi)


def _speckle(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Grain of mean about 1, drawn out sideways as a beam's is."""
    cells = (min(height, 160), min(width // 3, 60))
    return 0.5 + 0.42 * np.hypot(*(clouds(rng, (height, width), cells) for _ in range(2)))


def _tissue(rng: np.random.Generator, point: np.ndarray, side: int) -> np.ndarray:
    """How strongly the lid, the lens, the wall and the fat behind it echo."""
    x, y = side * point.real, point.imag
    reach = np.abs(point) + 0.02 * clouds(rng, x.shape, 5)
    behind = inside(0.55 - y, 0.22) * inside(np.abs(x) - 0.85, 0.2)
    nerve = glow(x - np.tan(_DISC) * y, 0.15) * inside(1.08 - reach, 0.06)
    fat = 0.5 * behind * np.exp(-np.maximum(reach - 1, 0) * 0.9) * (1 - 0.8 * nerve)
    lid = inside(y + 0.45, 0.25) * (0.26 + 0.1 * np.sin(reach * rng.uniform(20, 32) + _turn(rng)))
    orbit = (0.07 + fat + lid) * (1 + 0.25 * clouds(rng, x.shape, (12, 8)))
    wall = 0.3 * behind * glow(reach - 1.05, 0.06)
    lens_x, lens_y = x - rng.uniform(-0.25, 0.25), y + rng.uniform(0.45, 0.6)
    lens = glow(lens_y + 0.9 * lens_x**2, 0.035) * glow(lens_x, 0.22) * rng.uniform(0.2, 0.7)
    iris = glow(y + 0.8, 0.04) * inside(0.15 - np.abs(lens_x), 0.05) * inside(reach - 1, 0.04)
    return ((orbit + wall) * inside(1 - reach, 0.035) + lens + 0.35 * iris).astype(np.float32)


def _membrane(
    rng: np.random.Generator, frames: int, course: tuple[float, ...], finding: Finding
) -> np.ndarray:
    """The points of a membrane in each frame. Both its ends stay on the wall."""
    start, end, lift = course
    along = np.linspace(0, 1, 40)
    time = np.linspace(0, rng.uniform(4, 8), frames)[:, None]
    slack = np.sin(np.pi * along) ** 0.8
    sway = 0.14 if finding is Finding.VITREOUS_DETACHED else 0.05  # the retina is stiffer
    waves = sway * np.sin(rng.uniform(6, 10) * along + time + _turn(rng))
    folds = 0.035 * np.sin(rng.uniform(16, 26) * along + _turn(rng))
    bearing = start + (end + rng.uniform(-0.15, 0.15) - start) * along
    wall = np.sin(bearing) + 1j * np.cos(bearing)
    inwards = -wall[len(wall) // 2]
    return wall + inwards * slack * (lift * rng.uniform(0.8, 1.15) + waves + folds)


def _membrane_look(rng: np.random.Generator, finding: Finding) -> tuple[float, float]:
    """Thickness and echo. The faintest retina looks like the boldest vitreous."""
    if finding is Finding.VITREOUS_DETACHED:
        return rng.uniform(0.02, 0.036), rng.uniform(0.3, 0.55)
    return rng.uniform(0.036, 0.065), rng.uniform(0.55, 0.9)
