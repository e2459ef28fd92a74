"""A model input with its provenance, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from medpodium.io.bundles import read_bundle, read_header, write_bundle
from medpodium.preprocess.window import Window


@dataclass(frozen=True)
class Crop:
    """What was kept of an image. `start` and `stop` are in array order, before padding."""

    window: Window
    start: list[int]
    stop: list[int]
    found: bool = True

    @classmethod
    def whole(cls, window: Window, found: bool = True) -> "Crop":
        return cls(window, [0] * len(window.source_shape), list(window.source_shape), found)


@dataclass(frozen=True)
class Prepared:
    """`values` has the channels first. It is float32, or uint8 where 255 stands for 1."""

    values: np.ndarray
    crop: Crop

    def save(self, path: Path) -> None:
        crop = vars(self.crop) | {"window": vars(self.crop.window)}
        header = {"dtype": self.values.dtype.str, "shape": self.values.shape, "crop": crop}
        write_bundle(path, header, [self.values.tobytes()])


def load_prepared(path: Path) -> Prepared:
    header, (values,) = read_bundle(path)
    return Prepared(np.frombuffer(values, header["dtype"]).reshape(header["shape"]), _crop(header))


def load_crop(path: Path) -> Crop | None:
    """Without reading the values. None unless the file is there and whole."""
    header = read_header(path)
    return header and _crop(header)


def _crop(header: dict[str, Any]) -> Crop:
    return Crop(**header["crop"] | {"window": Window(**header["crop"]["window"])})
