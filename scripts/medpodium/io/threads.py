"""Work on many files at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES_FOR_A_WORKER = 64  # enough that all finish together, few enough that sending is cheap
_LARGEST_BATCH = 256


def batch_size(items: int, workers: int) -> int:
    return min(items // (workers * _BATCHES_FOR_A_WORKER) + 1, _LARGEST_BATCH)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`work` of each item, in order. They go in batches, since a task costs as much as a file."""
    size = batch_size(len(items), threads)

    def work_from(start: int) -> list[Result]:
        return list(map(work, items[start : start + size]))

    with ThreadPoolExecutor(threads) as pool:
        batches = pool.map(work_from, range(0, len(items), size))
        return [result for batch in batches for result in batch]
