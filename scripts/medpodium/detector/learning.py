"""From a table of boxes to a detector's weights."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from medpodium.detector.boxes import EDGES, read_boxes, with_roles
from medpodium.detector.examples import FRAMES_A_CLIP, read_examples
from medpodium.detector.network import build_network
from medpodium.detector.training import Example, fit
from medpodium.detector.weights import Weights, locate_weights, read_weights, save_weights
from medpodium.io.digests import digest_file, digest_of
from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file

_USUAL_SIZE = 320
_MOST_BYTES = 4 << 30  # of examples, which are held in memory


def train_detector(
    cases: pd.DataFrame,
    data: Path,
    table: Path,
    start: str | None,
    weights: Path,
    *,
    size: int | None,
    steps: int,
    threads: int,
    seed: int,
    code: str,
) -> pd.DataFrame:
    """Write `weights`, and give each line of the `table` of boxes with its `role`.

    `start` names any weights to begin with. The result is also kept under a digest of all that was
    read, and comes from there while none of that changes.
    """
    boxes = with_roles(read_boxes(table), cases, data, table.parent)
    first = read_weights(locate_weights(start)) if start else None
    size = size or (first.size if first else _USUAL_SIZE)
    read = ["image_digest", "frame", *EDGES]
    used = boxes[boxes["role"] == "train"].sort_values(read)
    settings = [first and digest_file(first.path), size, steps, threads, seed, code]
    examples, unreadable = _examples(used, size, table)
    key = digest_of(settings, used[read].drop(unreadable).to_numpy().tolist())
    boxes.loc[unreadable, "role"] = "unreadable"
    print(boxes["role"].value_counts().to_string())
    if all(example.box is None for example in examples):
        raise FileError(table, _why_no_box(boxes["role"]))
    kept = weights.parent / "checkpoints" / f"{key}.safetensors"
    if kept.exists():
        print("The boxes, settings and code are as before, so the earlier weights are kept.")
    else:
        network = _train(first, examples, steps, threads, seed)
        shutil.rmtree(kept.parent, ignore_errors=True)
        save_weights(network, size, kept)
    with whole_file(weights) as draft:
        shutil.copyfile(kept, draft)
    return boxes[["case", "image", "frame", "role"]].reset_index(names="line")


def _examples(used: pd.DataFrame, size: int, table: Path) -> tuple[list[Example], list[int]]:
    """The examples, and the lines whose file does not decode."""
    frames, most = (
        np.where(used["frame"].isna(), FRAMES_A_CLIP, 1).sum(),
        _MOST_BYTES // 3 // size**2,
    )
    if frames > most:
        raise FileError(table, f"names {frames:,} frames. At a 'size' of {size}, {most:,} fit.")
    examples, unreadable = [], []
    for _, rows in used.groupby("image_digest"):
        try:
            examples += read_examples(rows["file"].iloc[0], rows, size, table)
        except FileError as error:
            print(error)
            unreadable += list(rows.index)
    return examples, unreadable


def _why_no_box(roles: pd.Series) -> str:
    reasons = {
        "scored": "are of scored cases or their relatives, which the detector must not see",
        "unknown_case": "name no case of this run that has a clip",
        "unreadable": "name a file that does not decode",
        "train": "have no box",
    }
    counts = "; ".join(f"{n:,} {reasons[role]}" for role, n in roles.value_counts().items())
    return (
        f"leaves nothing to train on. Of its rows, {counts}. Draw boxes on training cases, or on "
        "clips beside the benchmark, named under 'image'."
    )


def _train(
    first: Weights | None, examples: list[Example], steps: int, threads: int, seed: int
) -> torch.nn.Module:
    print(f"Training on {len(examples):,} frames.", flush=True)
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    network = first.network(classes=1) if first else build_network()
    fit(network, examples, steps, np.random.default_rng(seed))
    return network
