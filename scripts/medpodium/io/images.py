"""Photographs and X-rays, as a viewer shows them."""

from pathlib import Path

import numpy as np
from PIL import Image

from medpodium.io.mask_pictures import _decode as decode_picture


def read_picture(path: Path, colour: bool) -> np.ndarray:
    """Eight-bit pixels: height × width, with a last axis of red, green and blue if `colour`."""
    picture = decode_picture(path)
    if picture.mode.startswith(("I", "F")):
        picture = Image.fromarray(_to_eight_bits(np.asarray(picture)))
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    return np.asarray(picture.convert("RGB" if colour else "L"))


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the bits in use, since 16-bit files often hold 10, 12 or 14."""
    values = np.nan_to_num(values).clip(0)
    brightest = float(values.max())
    if brightest <= 1 and values.dtype.kind == "f":
        white = 1
    else:
        bits = max(8, int(brightest).bit_length())
        white = 2 ** (bits + bits % 2) - 1
    return np.rint(values * (255 / white)).astype(np.uint8)
