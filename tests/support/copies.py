"""Copies of an image, altered as they are on their way from one collection to another."""

from io import BytesIO

import numpy as np
from PIL import Image

MOST_TRIM = 0.03


def trimmed(rng, values, axes):
    """Up to 3% cut off each end of these axes."""
    for axis in axes:
        length = values.shape[axis]
        before, after = (rng.uniform(0, MOST_TRIM, 2) * length + 0.5).astype(int)
        values = values.take(range(before, length - after), axis)
    return values


def exposed(rng, pixels):
    """Another gamma, contrast and brightness, which may clip."""
    shades = (np.arange(256) / 255) ** rng.uniform(0.8, 1.25)
    shades = (shades - 0.5) * rng.uniform(0.8, 1.2) + 0.5 + rng.uniform(-0.08, 0.08)
    return np.rint(255 * shades.clip(0, 1)).astype(np.uint8)[pixels]


def altered_picture(rng, pixels):
    """All at once: trimmed, exposed anew, mirrored half the time, rescaled and saved as JPEG."""
    pixels = exposed(rng, trimmed(rng, pixels, (0, 1)))
    picture = Image.fromarray(pixels[:, :: rng.choice([1, -1])])
    scale = rng.uniform(0.6, 1.5)
    picture = picture.resize([round(side * scale) for side in picture.size], Image.BILINEAR)
    picture.save(file := BytesIO(), "JPEG", quality=int(rng.integers(50, 96)))
    return np.asarray(Image.open(file))
