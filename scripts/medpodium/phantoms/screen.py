"""A scanner's screen, as a raw ultrasound clip shows it round the scan."""

import cv2
import numpy as np

from medpodium.phantoms.eye import Finding, draw_eye
from medpodium.phantoms.paint import clouds, inside, plane, shrink, to_bytes

Box = tuple[int, int, int, int]  # x0, y0, x1, y1

_WORDS = ("OCULAR", "L12-4", "MI 0.2", "TIS 0.1", "GAIN 62", "4.5 cm", "32 Hz", "DR 60", "2D", "OD")
_FINE = 3  # furniture is drawn so many times larger, or its letters would be blots


def draw_raw_eye(
    rng: np.random.Generator, frames: int, scan_height: int, finding: Finding
) -> tuple[np.ndarray, Box]:
    """A grey uint8 clip of a whole screen, whose sides are even, and the box of the scan in it."""
    scan = _scan(rng, frames, scan_height, finding)
    height = 2 * round(scan_height / rng.uniform(0.5, 0.92) / 2)
    width = 2 * round(height * rng.uniform(1.25, 1.8) / 2)
    x0 = round((width - scan.shape[2]) * rng.uniform(0.15, 0.85))
    y0 = round((height - scan_height) * rng.uniform(0.2, 0.9))
    x1, y1 = x0 + scan.shape[2], y0 + scan_height
    clip = np.tile(_furniture(rng, (height, width), (x0, y0, x1, y1)), (frames, 1, 1))
    clip[:, y0:y1, x0:x1] = scan
    return clip, (x0, y0, x1, y1)


def _scan(rng: np.random.Generator, frames: int, height: int, finding: Finding) -> np.ndarray:
    """A linear probe's picture: upright, with a bright skin line, and dim where contact is poor."""
    eye = draw_eye(rng, (frames, height, round(height * rng.uniform(0.66, 0.9))), finding)
    eye = eye[:, :, eye.any(axis=(0, 1))] / np.float32(255)
    x, y = plane(*eye.shape[1:])
    left, right = rng.uniform(0.75, 1.3, 2)
    contact = inside(-x - left, 0.2) * inside(x - right, 0.2)
    depth = inside(y - rng.uniform(0.8, 1.6), 0.3)
    haze = rng.uniform(-0.06, 0.08) * (1 + 0.4 * clouds(rng, x.shape, (4, 2)))
    eye = (eye + haze) * contact * depth
    eye[:, 0] += rng.uniform(0, 0.45)
    return to_bytes(eye)


def _furniture(rng: np.random.Generator, shape: tuple[int, int], box: Box) -> np.ndarray:
    """Bars, panels, a grey scale, a ruler and words, clear of the scan's place."""
    height, width = (side * _FINE for side in shape)
    x0, y0, x1, y1 = (edge * _FINE for edge in box)
    canvas = np.full((height, width), rng.choice([0, 0, 0, rng.integers(40)]), np.uint8)
    top, bottom, left, right = (rng.uniform(0.3, 1, 4) * [y0, height - y1, x0, width - x1]).astype(
        int
    )
    for bar in (np.s_[:, :left], np.s_[:, width - right :], np.s_[:top], np.s_[height - bottom :]):
        if rng.random() < 0.45:
            canvas[bar] = rng.integers(15, 110)
    if rng.random() < 0.7:
        column = rng.choice([rng.integers(x0), rng.integers(x1, width)])
        ramp = np.linspace(255, 0, round(height * rng.uniform(0.2, 0.5)))[:, None]
        canvas[y0 : y0 + len(ramp), column : column + width // 50] = ramp
    if rng.random() < 0.7:
        column = rng.choice([x0 - width // 50, x1]) + round(width * rng.uniform(-0.05, 0.05))
        for row in np.linspace(y0, y1, rng.integers(5, 12), dtype=int):
            canvas[row : row + 2, column : column + width // 60] = 220
    scale = height / rng.uniform(600, 1100)
    for column, row in (rng.random((rng.integers(4, 14), 2)) * [width, height]).astype(int):
        for line in range(rng.integers(1, 5)):
            place = int(column), int(row + 36 * scale * line)
            shade = int(rng.integers(150, 256))
            cv2.putText(canvas, rng.choice(_WORDS), place, 0, scale, shade, 1, cv2.LINE_AA)
    return to_bytes(shrink(canvas, *shape))
