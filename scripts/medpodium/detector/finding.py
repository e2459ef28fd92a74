"""One steady box for each raw clip. Each is kept under a digest, and looked for only once."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from medpodium.detector.boxes import EDGES
from medpodium.detector.network import best_boxes, fitted
from medpodium.detector.weights import Weights, locate_weights, read_weights
from medpodium.io.digests import ABSENT, digest_file, digest_of
from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file
from medpodium.io.video import spread_frames

_LEAST_SHARE = 1 / 3  # of the frames looked at. Fewer are taken for false alarms.
_LEAST_SIDE = 8

# From a stack of frames to each one's best box and its score.
Detect = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def find_globes(
    cases: pd.DataFrame,
    data: Path,
    source: str,
    store: Path,
    *,
    size: int | None,
    frames: int,
    confidence: float,
    code: str,
    cores: int,
) -> pd.DataFrame:
    """Each `image_digest` with a `status`, a box and a `score`. The folder `store` is its own."""
    weights = read_weights(locate_weights(source))
    settings = [digest_file(weights.path), size or weights.size, frames, confidence, code]
    print(f"The weights are {weights.path.name}, whose SHA-256 starts {settings[0]}.")
    clips = cases[cases["image_digest"] != ABSENT].sort_values(["image_digest", "image"])
    clips = clips.drop_duplicates("image_digest")
    memos = [store / f"{digest_of(digest, settings)}.json" for digest in clips["image_digest"]]
    for outdated in set(store.glob("*.json")) - set(memos):
        outdated.unlink()
    look = partial(look_at, _detector(weights), size or weights.size, frames, confidence)
    # One thread a clip, so that no sum depends on the number of cores.
    with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        rows = list(pool.map(partial(_recall, look), (data / n for n in clips["image"]), memos))
    table = pd.DataFrame(rows, columns=["status", *EDGES, "score"])
    table.insert(0, "image_digest", list(clips["image_digest"]))
    return table


def look_at(
    detect: Detect, size: int, frames: int, confidence: float, clip: Path
) -> dict[str, Any]:
    """The median of each edge, over those frames whose best box is sure enough."""
    seen = spread_frames(clip, frames, lambda rgb: (*fitted(rgb, size), rgb.shape[1::-1]))
    boxes, scores = detect(np.stack([small for small, _, _ in seen]))
    _, factors, sides = seen[0]
    sure = scores >= confidence
    row = {"status": "not_found", "score": round(float(np.median(scores)), 3)}
    if sure.mean() < _LEAST_SHARE:
        return row
    box = np.rint(np.median(boxes[sure], axis=0) / factors).clip(0, np.tile(sides, 2)).astype(int)
    if min(box[2:] - box[:2]) < _LEAST_SIDE:
        return row
    return row | {"status": "ok"} | dict(zip(EDGES, box.tolist(), strict=True))


def _detector(weights: Weights) -> Detect:
    network, globe, own = weights.network().fuse(verbose=False), weights.globe, threading.local()

    def detect(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not hasattr(own, "network"):  # a network remembers the shape of its last input
            own.network = deepcopy(network).to(memory_format=torch.channels_last)
        return best_boxes(own.network, pictures, globe)

    return detect


def _recall(look: Callable[[Path], dict[str, Any]], clip: Path, memo: Path) -> dict[str, Any]:
    try:
        return json.loads(memo.read_bytes())
    except (FileNotFoundError, ValueError):  # a crash can leave a file short
        pass
    try:
        row = look(clip)
    except FileError as error:
        print(error)
        return {"status": "unreadable"}
    with whole_file(memo) as draft:
        draft.write_text(json.dumps(row))
    return row
