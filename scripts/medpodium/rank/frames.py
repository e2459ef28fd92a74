"""Tables put together from blocks of rows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def stack(columns: str, blocks: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """A table with these space-separated columns, even if it has no rows.

    A block has an entry for each column: a list of cells, or one value for all of its rows.
    """
    names = columns.split()
    cells: list[list[Any]] = [[] for _ in names]
    for block in blocks:
        entries = [np.asarray(each).tolist() if _is_list(each) else each for each in block]
        rows = max((len(each) for each in entries if _is_list(each)), default=1)
        for column, entry in zip(cells, entries, strict=True):
            column += entry if _is_list(entry) else [entry] * rows
    return pd.DataFrame(dict(zip(names, cells, strict=True)))


def _is_list(entry: object) -> bool:
    return isinstance(entry, list | np.ndarray | pd.Series)
