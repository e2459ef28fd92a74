"""How long the preprocessing stage takes, against the plain way to do the same.

    make speed SPEED=preprocessing.py

A clip is set against ERDES's published recipe, and a picture against reading it and writing it
back as PNG. Ours is always the whole stage, up to the saved input. Times are those of the
processor, on one core, and the best of three turns.
"""

import os
import resource
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import cv2
import numpy as np
import pandas as pd
from lines import SAMPLES, Line, show, timed

from medpodium.config.definition import INPUT_SIZES, Modality
from medpodium.io.folders import PICTURE_SUFFIXES, list_files
from medpodium.preprocess.prepared import load_prepared
from medpodium.preprocess.stage import prepare_cases
from support.screens import decoded, save_clip

LENGTHS = (100, 4000)


def prepare(paths: Sequence[Path], modality: Modality, scratch: Path) -> None:
    names = list(map(str, paths))
    cases = pd.DataFrame({"case": names, "image": names, "image_digest": names})
    index = Path(tempfile.mkdtemp(dir=scratch), "index.csv")
    prepare_cases(cases, Path(), index, modality, INPUT_SIZES[modality], "", 1)


def race(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    mine, other = np.min([(timed(ours)[0], timed(theirs)[0]) for _ in range(3)], axis=0)
    return mine, other


def by_the_recipe(path: Path) -> np.ndarray:
    """All frames to float, the mean of the colours, a square, one resize, and the division."""
    import torch  # kept out of the processes whose memory is measured
    from torch.nn import functional

    clip = torch.from_numpy(decoded(path)).permute(3, 0, 1, 2).float().mean(0, keepdim=True)
    below, right = (max(clip.shape[2:]) - side for side in clip.shape[2:])
    clip = functional.pad(clip, [right // 2, right - right // 2, below // 2, below - below // 2])
    resized = functional.interpolate(clip[None], INPUT_SIZES["ultrasound"], mode="trilinear")
    return resized[0].numpy() / 255


def time_clips(paths: Sequence[Path], scratch: Path) -> Line:
    prepare(paths[:1], "ultrasound", scratch)
    [saved] = scratch.glob("*/*.bin")
    gap = np.abs(load_prepared(saved).values - by_the_recipe(paths[0])).max()
    ours, theirs = race(
        lambda: prepare(paths, "ultrasound", scratch), lambda: list(map(by_the_recipe, paths))
    )
    figures = f"{ours / len(paths):.2f} s against {theirs / len(paths):.2f} s"
    return Line(f"A clip, against the recipe; equal to {gap:.0e}", figures, theirs / ours, 5)


def peak_megabytes(path: Path, scratch: Path) -> float:
    prepare([path], "ultrasound", scratch)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def weigh_clips(source: Path, scratch: Path) -> Iterator[Line]:
    frames = [cv2.resize(frame, (128, 128)) for frame in decoded(source)]
    for length in LENGTHS:
        path = save_clip(scratch / "long.mp4", islice(cycle(frames), length), preset="ultrafast")
        # A fork of a fresh server, since a spawned process starts with its parent's peak.
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            peak = fresh.submit(peak_megabytes, path, scratch).result()
        yield Line(f"Peak memory with a clip of {length:,} frames", f"{peak:.0f} MB")


def time_pictures(title: str, paths: Sequence[Path], modality: Modality, scratch: Path) -> Line:
    """Against OpenCV, whose default PNG writer is several times faster than Pillow's."""

    def copy() -> None:
        folder = tempfile.mkdtemp(dir=scratch)
        for number, path in enumerate(paths):
            cv2.imwrite(f"{folder}/{number}.png", cv2.imread(str(path), cv2.IMREAD_UNCHANGED))

    ours, theirs = race(lambda: prepare(paths, modality, scratch), copy)
    for folder in scratch.glob("tmp*"):
        shutil.rmtree(folder)
    figures = f"{1e3 * ours / len(paths):.2f} ms against {1e3 * theirs / len(paths):.2f} ms"
    return Line(f"{title}, over a copy as PNG", figures, ours / theirs, at_most=1.5)


def pictures(folder: Path, most: int) -> list[Path]:
    names = [name for name in list_files(folder, PICTURE_SUFFIXES) if "mask" not in name]
    return [folder / name for name in names[:most]]


def enlarged(paths: Sequence[Path], side: int, scratch: Path) -> list[Path]:
    """X-rays of the size that a hospital exports, with a detector's noise."""
    rng, copies = np.random.default_rng(0), [scratch / path.name for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        grey = cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), (side, side))
        cv2.imwrite(str(copy), cv2.add(grey, rng.integers(4, size=grey.shape, dtype=np.uint8)))
    return copies


def lines(scratch: Path) -> Iterator[Line]:
    clips, xrays = sorted(SAMPLES.glob("ultrasound/panel*.mp4")), pictures(SAMPLES / "qata", 600)
    yield time_clips(clips, scratch)
    yield from weigh_clips(clips[0], scratch)
    yield time_pictures("X-rays of QaTa-COV19", xrays, "xray", scratch)
    yield time_pictures("X-rays of 2,000²", enlarged(xrays[:6], 2000, scratch), "xray", scratch)
    yield time_pictures("HRDC's photographs", pictures(SAMPLES / "hrdc", 20), "fundus", scratch)
    yield time_pictures("Uncropped ones", pictures(SAMPLES / "fundus", 10), "fundus", scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        show("Preprocessing", lines(Path(folder)))
