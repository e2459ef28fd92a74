"""Model inputs as a network takes them, read from disk ahead of their turn."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

import numpy as np
import pandas as pd
import torch

from medpodium.io.tables import load_table
from medpodium.models.objectives import Objective
from medpodium.preprocess.prepared import load_crop, load_prepared
from medpodium.preprocess.window import Window, resize

_LARGEST_COPY = 4 * 2**30  # bytes
_READERS = {"cpu": 1, "cuda": 4}
Wanted = TypeVar("Wanted")
Fetched = TypeVar("Fetched")


def with_inputs(cases: pd.DataFrame, index: Path) -> pd.DataFrame:
    """The cases whose image could be read, with the name of their file in a column `input`."""
    names = load_table(index).set_index("image_digest")["input"]
    return cases.assign(input=cases["image_digest"].map(names)).dropna(subset="input")


def load_input(path: Path, size: Sequence[int]) -> tuple[np.ndarray, Window]:
    prepared = load_prepared(path)
    values = prepared.values
    if values.shape[1:] != tuple(size):
        values = np.stack([resize(channel, size) for channel in values])
    return values, prepared.crop.window


def as_tensor(inputs: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(inputs).to(device)
    return tensor / 255 if tensor.dtype == torch.uint8 else tensor


@dataclass(frozen=True)
class Samples:
    """Inputs and targets at the network's size, one row for each case."""

    read: Callable[[int], np.ndarray]
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)

    def batch(self, rows: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = as_tensor(np.stack([self.read(row) for row in rows]), device)
        return inputs, torch.from_numpy(np.asarray(self.targets[rows])).to(device)


def read_samples(
    cases: pd.DataFrame, folder: Path, objective: Objective, size: Sequence[int]
) -> Samples:
    """Targets are made once. So are the inputs, if they are small enough to keep a copy of."""
    paths = [folder / name for name in cases["input"]]

    def read(row: int) -> np.ndarray:
        return load_input(paths[row], size)[0]

    # One that has no crop is broken, and loading all of it says how.
    crops = (load_crop(path) or load_prepared(path).crop for path in paths)
    placed = zip(cases.to_dict("records"), crops, strict=True)
    targets = _on_disk(folder, (objective.target(case, crop.window, size) for case, crop in placed))
    if read(0).nbytes * len(paths) >= _LARGEST_COPY:
        return Samples(read, targets)
    return Samples(_on_disk(folder, map(read, range(len(paths)))).__getitem__, targets)


def _on_disk(folder: Path, arrays: Iterable[np.ndarray]) -> np.ndarray:
    """The arrays stacked. On a full disk a plain write says so, and one to a map kills the job."""
    # Beside the inputs, since the system's temporary folder is often small, or held in memory.
    with TemporaryFile(dir=folder) as file:
        for array in arrays:
            if array.any():
                file.write(array.tobytes())
            else:  # so that the controls' empty masks take no room
                file.seek(array.nbytes, os.SEEK_CUR)
        file.truncate()
        return np.asarray(np.memmap(file, array.dtype, "r")).reshape(-1, *array.shape)


class Fetcher:
    """Works ahead of the network in threads, and counts how long the network still waits."""

    def __init__(self, device: torch.device) -> None:
        self._readers = _READERS[device.type]
        self._waited, self._began = 0.0, time.perf_counter()

    @property
    def share_waited(self) -> float:
        return self._waited / (time.perf_counter() - self._began)

    def ahead(
        self, fetch: Callable[[Wanted], Fetched], wanted: Iterable[Wanted]
    ) -> Iterator[Fetched]:
        """Like `map`, with no more than a few results waiting in memory."""
        with ThreadPoolExecutor(self._readers) as pool:
            coming: deque[Future[Fetched]] = deque()
            for each in wanted:
                coming.append(pool.submit(fetch, each))
                if len(coming) > self._readers + 1:
                    yield self._wait_for(coming.popleft())
            while coming:
                yield self._wait_for(coming.popleft())

    def _wait_for(self, future: Future[Fetched]) -> Fetched:
        began = time.perf_counter()
        fetched = future.result()
        self._waited += time.perf_counter() - began
        return fetched
