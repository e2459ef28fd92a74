"""Work on many cases, in order, on one core or several."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from medpodium.io.threads import batch_size

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_cases(
    work: Callable[[Item], Result], items: Sequence[Item], cores: int
) -> Iterator[Result]:
    """`work` of each item. The first error, in the items' order, stops the rest."""
    workers = min(cores, len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(work, items, chunksize=batch_size(len(items), workers))
    finally:
        pool.shutdown(cancel_futures=True)
