"""How long the search for near-duplicates takes, against decoding the same X-rays.

    make speed SPEED="duplicates.py [--size N] [--keep FOLDER]"

The X-rays are real ones, each bent in many ways, and one in a hundred is an altered copy of
another. Times are those of the processor, so that they do not depend on `--cores`.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import cv2
import numpy as np
import pandas as pd
from lines import Line, show
from stand_ins import bend, in_parallel, pictures

from medpodium.audit.search import search_images
from medpodium.io.digests import digest_of
from medpodium.io.folders import whole_file
from medpodium.io.images import read_picture
from support.copies import altered_picture

COPY_EVERY = 100
DECODED = 5000  # decoding is timed on so many, and scaled up


def xray(sources: list[np.ndarray], number: int) -> np.ndarray:
    rng = np.random.default_rng([1, number])
    if number % COPY_EVERY == 1:
        return altered_picture(rng, xray(sources, number - 1))
    return bend(sources[rng.integers(len(sources))], rng)


def write(sources: list[np.ndarray], folder: Path, number: int) -> None:
    if not (path := folder / f"{number}.png").exists():
        with whole_file(path) as draft:
            cv2.imwrite(str(draft), xray(sources, number))


def measure(folder: Path, size: int, cores: int) -> list[Line]:
    images = [f"{number}.png" for number in range(size)]
    numbers = {digest_of(image): number for number, image in enumerate(images)}
    inventory = pd.DataFrame({"image": images, "image_digest": list(numbers)})
    start = time.process_time()
    for image in images[:DECODED]:
        read_picture(folder / image, colour=False)
    decoding = (time.process_time() - start) * size / min(size, DECODED)
    with tempfile.TemporaryDirectory() as sketches:
        start = time.process_time()
        copies, _ = search_images(inventory, folder, Path(sketches), "xray", "", cores)
        searching = time.process_time() - start
    found = {tuple(sorted(numbers[d] for d in pair[:2])) for pair in copies.to_numpy()}
    planted = {(number - 1, number) for number in range(1, size, COPY_EVERY)}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    hits = len(found & planted)
    return [
        Line(
            "Over decoding",
            f"{searching:.1f} s against {decoding:.1f} s",
            searching / decoding,
            at_most=10,
        ),
        Line("Peak GB", "", peak, at_most=2),
        Line("Copies found", f"{hits:,} of {len(planted):,}", hits / len(planted), at_least=0.98),
        Line("Other pairs taken for copies", f"{len(found - planted):,}"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", type=int, default=120_000, help="how many X-rays")
    parser.add_argument("--keep", type=Path, help="where to keep the bent ones for the next run")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        in_parallel(partial(write, pictures("qata"), folder), options.size)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for its own peak of memory
            lines = fresh.submit(measure, folder, options.size, options.cores).result()
    show(f"The search among {options.size:,} X-rays", lines)


if __name__ == "__main__":
    main()
