"""The brushes that every organ is drawn with."""

from collections.abc import Sequence

import cv2
import numpy as np

_SUBPIXEL_BITS = 4


def clouds(
    rng: np.random.Generator, shape: Sequence[int], cells: int | Sequence[int]
) -> np.ndarray:
    """Smooth noise of about unit spread, with `cells` random values along each axis."""
    noise = rng.standard_normal(np.broadcast_to(cells, len(shape)), dtype=np.float32)
    for length in shape:  # stretch the first axis, then turn it to the back
        rows = noise.reshape(len(noise), -1)
        rows = cv2.resize(rows, (rows.shape[1], length), interpolation=cv2.INTER_CUBIC)
        noise = np.moveaxis(rows.reshape(length, *noise.shape[1:]), 0, -1)
    return np.ascontiguousarray(noise)


def plane(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's x and y, from -1 at the left or top edge to 1 at the right or bottom."""
    x, y = ((np.arange(n, dtype=np.float32) * 2 + 1) / n - 1 for n in (width, height))
    return np.tile(x, (height, 1)), np.tile(y[:, None], (1, width))


def inside(distance: np.ndarray, softness: float) -> np.ndarray:
    """1 where a signed distance is negative and 0 where it is positive, with a soft edge."""
    return 0.5 - 0.5 * np.tanh(distance / softness)


def glow(distance: np.ndarray, width: float) -> np.ndarray:
    """1 at distance zero, fading as a Gaussian."""
    return np.exp(-np.minimum((distance / width) ** 2, 30))  # tinier floats are slow


def stroke(canvas: np.ndarray, points: np.ndarray, width: float, shade: float = 1) -> None:
    """Draw a line on a uint8 canvas through points x + iy. Lengths are in the units of `plane`."""
    height, breadth = canvas.shape
    pixels = np.stack([(points.real + 1) * breadth, (points.imag + 1) * height], axis=1) / 2 - 0.5
    fixed = np.round(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
    thickness = max(1, round(width * height / 2))
    cv2.polylines(canvas, [fixed], False, 255 * shade, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def shrink(canvas: np.ndarray, height: int, width: int) -> np.ndarray:
    """A large canvas of strokes at the picture's size, from 0 to 1."""
    small = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / 255


def to_bytes(picture: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as uint8."""
    return np.round(np.clip(picture, 0, 1) * 255).astype(np.uint8)
