"""A model input with its provenance, and its file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from medpodium.io.folders import whole_file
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
        with whole_file(path) as draft:
            np.savez(draft, values=self.values, crop=json.dumps(asdict(self.crop)).encode())


def load_prepared(path: Path) -> Prepared:
    with np.load(path) as stored:
        return Prepared(stored["values"], _crop(stored["crop"]))


def load_crop(path: Path) -> Crop:
    with np.load(path) as stored:
        return _crop(stored["crop"])


def _crop(stored: np.ndarray) -> Crop:
    fields = json.loads(stored.item())
    return Crop(**fields | {"window": Window(**fields["window"])})
