"""Model inputs from X-rays, photographs and fundus photographs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medpodium.io.channels import read_channels
from medpodium.io.images import read_picture
from medpodium.preprocess.fundus import find_field
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window, resize


def prepare_xray(path: Path, size: Sequence[int]) -> Prepared:
    """Grey, and stretched to `size` as QaTa-COV19's own images are."""
    grey = read_picture(path, colour=False)
    return Prepared(resize(grey, size)[None], Crop.whole(Window.whole(grey.shape)))


def prepare_greys(path: Path, size: Sequence[int], others: Sequence[Path]) -> Prepared:
    """One grey picture for each channel, all stretched to `size`."""
    greys = [channel.voxels for channel in read_channels([path, *others])]
    values = np.stack([resize(grey, size) for grey in greys])
    return Prepared(values, Crop.whole(Window.whole(greys[0].shape)))


def prepare_photo(path: Path, size: Sequence[int]) -> Prepared:
    """RGB, and stretched to `size`."""
    rgb = read_picture(path, colour=True)
    return Prepared(_channels_first(resize(rgb, size)), Crop.whole(Window.whole(rgb.shape[:2])))


def prepare_fundus(path: Path, size: Sequence[int]) -> Prepared:
    """The field of view, or the whole frame if none is found, padded with black to a square."""
    rgb = read_picture(path, colour=True)
    shape = rgb.shape[:2]
    field = find_field(rgb)
    x0, y0, x1, y1 = map(int, field or (0, 0, shape[1], shape[0]))
    window = Window.square_around(shape, (y0, x0), (y1, x1), (1, 1))
    inside = np.zeros_like(rgb)
    inside[y0:y1, x0:x1] = rgb[y0:y1, x0:x1]
    crop = Crop(window, [y0, x0], [y1, x1], found=field is not None)
    return Prepared(_channels_first(resize(window.cut(inside), size)), crop)


def _channels_first(rgb: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgb.transpose(2, 0, 1))
