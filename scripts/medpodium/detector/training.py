"""Teaching a YOLOv8 where the eye is, from pictures with one box or none."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch

from medpodium.detector.network import PADDING, as_batch, canvas_shape
from medpodium.io.errors import InputError

_BATCH = 8
_PEAK_RATE = 2e-3
_EMPTIED = 0.06  # the share of pictures whose eye is blanked out, to teach that there may be none


class Example(NamedTuple):
    rgb: np.ndarray
    box: np.ndarray | None  # x0, y0, x1, y1


def fit(network: Any, examples: Sequence[Example], steps: int, rng: np.random.Generator) -> None:
    """Train in place, for a fixed number of steps, on batches that are varied at random."""
    canvas = canvas_shape(np.median([each.rgb.shape for each in examples], axis=0).tolist())
    network.to(memory_format=torch.channels_last)
    learnt = [each for each in network.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learnt, weight_decay=0.01, fused=True)
    rise = max(steps // 10, 1)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.1  # ultralytics' own lags behind a short training
    network.train()
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * min((step + 1) / rise, 1 - step / steps)
        drawn = rng.integers(len(examples), size=_BATCH)
        loss = network(_batch([varied(examples[n], canvas, rng) for n in drawn]))[0].sum()
        if not loss.isfinite():
            raise InputError("roi: the detector's loss is no longer finite. Try another 'seed'.")
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learnt, 10, foreach=True)
        optimiser.step()
        if (step + 1) % rise == 0:
            print(f"step {step + 1:,} of {steps:,}: loss {loss.item() / _BATCH:.2f}", flush=True)
    network.eval()


def _batch(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    """As ultralytics' loss wants it: a box is its centre and sides, as shares of the picture."""
    pictures = np.stack([each.rgb for each in examples])
    boxed = {n: each.box for n, each in enumerate(examples) if each.box is not None}
    corners = np.reshape(list(boxed.values()), (-1, 2, 2)) / pictures.shape[2:0:-1]
    boxes = np.hstack([corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
    return {
        "img": as_batch(pictures),
        "batch_idx": torch.tensor(list(boxed), dtype=torch.float32),
        "cls": torch.zeros(len(boxed)),
        "bboxes": torch.tensor(boxes, dtype=torch.float32),
    }


def varied(example: Example, canvas: tuple[int, int], rng: np.random.Generator) -> Example:
    """Exposed anew, zoomed, stretched, perhaps mirrored, and moved with its box kept in sight."""
    rgb = _exposed(example.rgb, rng)
    frame, room = np.array(rgb.shape[1::-1]), np.array(canvas[::-1])
    corners = np.array([[0, 0], frame]) if example.box is None else example.box.reshape(2, 2)
    is_empty = example.box is None or rng.random() < _EMPTIED
    if is_empty and example.box is not None:
        (x0, y0), (x1, y1) = np.floor(corners[0]).astype(int), np.ceil(corners[1]).astype(int)
        rgb[y0:y1, x0:x1] = rgb[y0:y1, x0:x1].min()
    sides = corners[1] - corners[0]
    zoom = rng.uniform(0.8, 1.35) * rng.uniform(0.9, 1.1, 2)
    zoom *= min(1, *(room / (sides * zoom)))
    centred = (room - frame * zoom) / 2 + corners[0] * zoom
    start = (centred + room * rng.uniform(-0.15, 0.15, 2)).clip(0, room - sides * zoom)
    # warpAffine counts from pixels' centres, and boxes from their edges.
    matrix = np.column_stack([np.diag(zoom), start - corners[0] * zoom + (zoom - 1) / 2])
    border = (int(rng.choice([0, PADDING])),) * 3
    rgb = cv2.warpAffine(rgb, matrix, canvas[::-1], borderValue=border)
    box = np.concatenate([start, start + sides * zoom])
    if rng.random() < 0.5:
        rgb, box[[0, 2]] = rgb[:, ::-1], room[0] - box[[2, 0]]
    return Example(rgb, None if is_empty else box)


def _exposed(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another gamma, gain, black level and tint, as scanners differ in all of them."""
    shades = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.uniform(-0.4, 0.4))
    shades = shades * rng.uniform(0.65, 1.4) * rng.uniform(0.9, 1.1, 3) + rng.uniform(-0.05, 0.03)
    return cv2.LUT(rgb, np.rint(255 * shades.clip(0, 1)).astype(np.uint8)[:, None])
