"""How long the search for near-duplicates takes, against decoding the same X-rays.

    PYTHONPATH=scripts:tests python speed/duplicates.py [--size N] [--xrays FOLDER] [--keep FOLDER]

The X-rays are a few chests, each bent in many ways, and one in a hundred is an altered copy of
another. Times are those of the processor, so that they do not depend on `--cores`.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import cv2
import numpy as np
import pandas as pd

from medpodium.audit.search import search_images
from medpodium.io.digests import digest_of
from medpodium.io.folders import PICTURE_SUFFIXES, list_files, whole_file
from medpodium.io.images import read_picture
from medpodium.phantoms.chest import draw_chest
from support.copies import altered_picture

SIDE = 224
COPY_EVERY = 100
DECODED = 5000  # decoding is timed on so many, and scaled up
PLACES = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))


def chests(folder: Path | None) -> list[np.ndarray]:
    if folder is None:
        return [draw_chest(np.random.default_rng(n), (SIDE, SIDE), n < 200)[0] for n in range(400)]
    names = [name for name in list_files(folder, PICTURE_SUFFIXES) if "mask" not in name]
    return [cv2.resize(read_picture(folder / name, colour=False), (SIDE, SIDE)) for name in names]


def xray(sources: list[np.ndarray], number: int) -> np.ndarray:
    rng = np.random.default_rng([1, number])
    if number % COPY_EVERY == 1:
        return altered_picture(rng, xray(sources, number - 1))
    bend = 5 * rng.standard_normal((7, 7, 2), np.float32)
    places = PLACES + cv2.resize(bend, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    source = sources[rng.integers(len(sources))]
    return cv2.remap(source, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def write(sources: list[np.ndarray], folder: Path, number: int) -> None:
    if not (path := folder / f"{number}.png").exists():
        with whole_file(path) as draft:
            cv2.imwrite(str(draft), xray(sources, number))


def measure(folder: Path, size: int, cores: int) -> None:
    images = [f"{number}.png" for number in range(size)]
    numbers = {digest_of(image): number for number, image in enumerate(images)}
    inventory = pd.DataFrame({"image": images, "image_digest": list(numbers)})
    start = time.process_time()
    for image in images[:DECODED]:
        read_picture(folder / image, colour=False)
    decoding = (time.process_time() - start) * size / min(size, DECODED)
    with tempfile.TemporaryDirectory() as sketches:
        start, began = time.process_time(), time.perf_counter()
        copies, _ = search_images(inventory, folder, Path(sketches), "xray", "", cores)
        searching, waited = time.process_time() - start, time.perf_counter() - began
    found = {tuple(sorted(numbers[d] for d in pair[:2])) for pair in copies.to_numpy()}
    planted = {(number - 1, number) for number in range(1, size, COPY_EVERY)}
    print(f"decoding {decoding:.1f} s; the whole search {searching:.1f} s ({waited:.1f} s waited)")
    print(f"ratio {searching / decoding:.1f}")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    print(f"found {len(found & planted):,} of {len(planted):,} copies")
    print(f"{len(found - planted):,} other pairs were taken for copies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", type=int, default=120_000, help="how many X-rays")
    parser.add_argument("--xrays", type=Path, help="real X-rays to bend, in place of drawn ones")
    parser.add_argument("--keep", type=Path, help="where to keep the bent ones for the next run")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with ThreadPoolExecutor(options.cores) as pool:
            list(pool.map(partial(write, chests(options.xrays), folder), range(options.size)))
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for its own peak of memory
            fresh.submit(measure, folder, options.size, options.cores).result()


if __name__ == "__main__":
    main()
