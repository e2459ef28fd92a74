"""YOLOv8, and the one place that imports ultralytics.

Only its network and its loss are used. Its trainer, its predictor and its loader of checkpoints
are not: they report usage, fetch files and run what a pickle tells them to.
"""

import math
import os
from collections.abc import Sequence
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from medpodium.preprocess.window import resize

SCALES = {16: "n", 32: "s", 48: "m", 64: "l", 80: "x"}  # by the first layer's channels
PADDING = 114  # the grey round the pictures that ultralytics trains on
_STRIDE = 32


def build_network(scale: str = "n", classes: int = 1) -> Any:
    """A YOLOv8 with random weights."""
    tasks, defaults = _ultralytics()
    network = tasks.DetectionModel(f"yolov8{scale}.yaml", nc=classes, verbose=False)
    network.args = defaults  # the loss takes the weights of its terms from here
    return network


@cache
def _ultralytics() -> tuple[Any, Any]:
    # As it is imported, it would look up hosts and write settings into the user's home.
    with TemporaryDirectory() as settings:
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
        os.environ.update(YOLO_CONFIG_DIR=settings)
        from ultralytics.nn import tasks
        from ultralytics.utils import DEFAULT_CFG
    return tasks, DEFAULT_CFG


def fitted(rgb: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The frame with its longer side at `side`, and the factors that take a box along."""
    shape = [max(round(each * side / max(rgb.shape[:2])), 1) for each in rgb.shape[:2]]
    return resize(rgb, shape), np.tile(np.divide(shape, rgb.shape[:2])[::-1], 2)


def canvas_shape(shape: Sequence[float]) -> tuple[int, int]:
    """The least height and width that hold a picture and that the network accepts."""
    height, width = (_STRIDE * math.ceil(side / _STRIDE) for side in shape[:2])
    return height, width


def as_batch(pictures: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255


@torch.inference_mode()
def best_boxes(network: Any, pictures: np.ndarray, globe: int) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest box (x0, y0, x1, y1) of the class `globe` in each picture, and its score."""
    shape = pictures.shape[1:3]
    spare = np.subtract(canvas_shape(shape), shape)
    margins = [(0, 0), *((each // 2, each - each // 2) for each in spare), (0, 0)]
    output = network(as_batch(np.pad(pictures, margins, constant_values=PADDING)))[0].numpy()
    best = output[np.arange(len(output)), :, output[:, 4 + globe].argmax(axis=1)]
    centres, sides = best[:, :2] - spare[::-1] // 2, best[:, 2:4]
    return np.hstack([centres - sides / 2, centres + sides / 2]), best[:, 4 + globe]
