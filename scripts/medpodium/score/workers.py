"""Work on many cases, in order, on one core or several."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_BATCHES_FOR_A_WORKER = 64  # enough that all finish together, few enough that sending is cheap
_LARGEST_BATCH = 256


def map_cases(
    work: Callable[[Item], Result], items: Sequence[Item], cores: int
) -> Iterator[Result]:
    """`work` of each item. The first error, in the items' order, stops the rest."""
    workers = min(cores, len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    batch = min(len(items) // (workers * _BATCHES_FOR_A_WORKER) + 1, _LARGEST_BATCH)
    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(work, items, chunksize=batch)
    finally:
        pool.shutdown(cancel_futures=True)
