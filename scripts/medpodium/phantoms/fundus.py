"""A colour photograph of the retina. Points are complex numbers; the field is the unit circle."""

import cv2
import numpy as np

from medpodium.phantoms.paint import clouds, glow, inside, plane, shrink, stroke, to_bytes

_OVERSAMPLE = 4
_STEP = 0.03
# Heading away from the disc (0 is towards the macula), bend per unit length, length and width.
_TRUNKS = ((1.3, -1.2, 1.55, 0.023), (1.75, -0.9, 1.1, 0.014), (2.45, 0.2, 0.7, 0.014))


def draw_fundus(
    rng: np.random.Generator, size: int, hypertensive: bool, retinopathy: bool
) -> np.ndarray:
    """A square uint8 RGB picture whose field touches all four edges.

    Hypertension pales the retina, swells the disc and twists the vessels, by a degree that overlaps
    with health. Retinopathy adds bleeds and cotton-wool spots.
    """
    x, y = plane(size, size)
    point = x + 1j * y
    pressure = float(np.clip(rng.normal(0.78 if hypertensive else 0.2, 0.16), 0, 1))
    disc = complex(rng.uniform(-0.62, -0.42), rng.uniform(-0.14, 0.08))
    macula = disc + complex(rng.uniform(0.6, 0.72), rng.uniform(0, 0.12))

    colour = np.array([0.8, 0.33 + 0.2 * pressure, 0.1 + 0.2 * pressure]) + rng.normal(0, 0.02, 3)
    texture = 1 + 0.03 * clouds(rng, x.shape, 7) + 0.018 * clouds(rng, x.shape, 40)
    picture = (texture * (1 - 0.35 * glow(np.abs(point - macula), 0.14)))[..., None] * colour
    rim = np.abs(point - disc) - (0.11 + 0.05 * pressure)
    _tint(picture, inside(rim, 0.015 + 0.04 * pressure), (1, 0.78, 0.45))
    _tint(picture, glow(np.abs(point - disc), 0.06), (1, 0.95, 0.78))
    _tint(picture, 0.5 * _vessels(rng, size, disc, 0.7, pressure), (0.66, 0.13, 0.07))
    _tint(
        picture, 0.65 * _vessels(rng, size, disc, 1 + 0.3 * pressure, pressure), (0.42, 0.06, 0.05)
    )
    if retinopathy:
        lesions = int(rng.integers(2, 11))
        _tint(picture, 0.8 * _spots(rng, point, lesions), (0.38, 0.03, 0.03))
        _tint(picture, 0.85 * _spots(rng, point, lesions), (1, 0.94, 0.75))

    lamp = complex(*rng.uniform(-0.2, 0.2, 2))
    light = rng.uniform(0.85, 1.05) * (1 - rng.uniform(0.25, 0.4) * np.abs(point - lamp) ** 2)
    picture = picture * light[..., None] + rng.normal(0, 0.006, picture.shape)
    picture *= np.clip((1 - np.abs(point)) * size / 2 + 0.5, 0, 1)[..., None]
    return cv2.flip(to_bytes(picture), 1) if rng.random() < 0.5 else to_bytes(picture)


def _tint(picture: np.ndarray, cover: np.ndarray, colour: tuple[float, float, float]) -> None:
    picture += cover[..., None] * (colour - picture)


def _vessels(
    rng: np.random.Generator, size: int, disc: complex, calibre: float, twist: float
) -> np.ndarray:
    """One tree of arteries or veins, which arches round the macula."""
    canvas = np.zeros((size * _OVERSAMPLE,) * 2, np.uint8)
    for heading, bend, length, width in _TRUNKS:
        for way in (-1, 1):
            start = way * heading + rng.normal(0, 0.16)
            _branch(rng, canvas, disc, start, way * bend, length, width * calibre, twist)
    return shrink(canvas, size, size)


def _branch(
    rng: np.random.Generator,
    canvas: np.ndarray,
    start: complex,
    heading: float,
    bend: float,
    length: float,
    width: float,
    twist: float,
) -> None:
    along = np.arange(0, length, _STEP)
    course = heading + bend * along + np.cumsum(rng.normal(0, 0.05, len(along)))
    wiggle = (0.08 + 0.6 * twist) * np.sin(rng.uniform(22, 34) * along + rng.uniform(0, 2 * np.pi))
    points = start + np.cumsum(np.r_[0, _STEP * np.exp(1j * (course + wiggle))])
    for first in range(0, len(along), 8):
        stroke(canvas, points[first : first + 9], width * (1 - 0.65 * first / len(along)))
    if length > 0.45:
        for fork in rng.integers(4, len(along), round(2.2 * length)):
            turn = rng.choice([-1, 1]) * rng.uniform(0.5, 1)
            twig = length * rng.uniform(0.22, 0.38)
            _branch(
                rng, canvas, points[fork], course[fork] + turn, -turn, twig, 0.35 * width, twist
            )


def _spots(rng: np.random.Generator, point: np.ndarray, count: int) -> np.ndarray:
    """Ragged oval lesions, scattered over the field."""
    distance = np.full(point.shape, np.inf)
    for _ in range(count):
        spoke = np.exp(2j * np.pi * rng.random())
        offset = point / spoke - rng.uniform(0.15, 0.78)
        reach = np.hypot(0.7 * offset.real, offset.imag)
        distance = np.minimum(distance, reach - rng.uniform(0.035, 0.075))
    return inside(distance + 0.015 * clouds(rng, point.shape, 30), 0.024)
