"""Saving a drawn picture."""

from pathlib import Path

import numpy as np
from PIL import Image


def save_picture(path: Path, pixels: np.ndarray) -> None:
    """Write grey or RGB pixels in the format that the name asks for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=3)
