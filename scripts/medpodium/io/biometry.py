"""One case's lengths, as FeTA's teams hand them in: a table of one row, or landmarks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.errors import FileError
from medpodium.io.masks import read_mask
from medpodium.io.tables import parse_numbers, read_table
from medpodium.io.volumes import is_volume

_MOST_VOXELS = 1000  # of one length's two marks


def read_lengths(path: Path, names: Sequence[str]) -> dict[str, str]:
    """Each length as a table's cell, blank where the file has none."""
    return _between_landmarks(path, names) if is_volume(path) else _from_table(path, names)


def _from_table(path: Path, names: Sequence[str]) -> dict[str, str]:
    table = read_table(path, [], names)
    if not set(names) & set(table):
        raise FileError(path, f"has none of the columns {', '.join(names)}")
    if len(table) != 1:
        raise FileError(path, f"has {len(table)} rows, where one is expected")
    table = table.reindex(columns=list(names), fill_value="")
    return {name: _plain(table[name], path) for name in names}


def _plain(cell: pd.Series, path: Path) -> str:
    """A number with a decimal point, however it was written, or else the cell as it is."""
    number = float(parse_numbers(cell, path).iloc[0])
    return cell.iloc[0] if np.isnan(number) else repr(number)


def _between_landmarks(path: Path, names: Sequence[str]) -> dict[str, str]:
    """The two ends of the nth length carry the label n."""
    landmarks = read_mask(path, range(1, len(names) + 1))
    marked = np.nonzero(landmarks.voxels)
    points, numbers = np.transpose(marked), landmarks.voxels[marked]
    return {
        name: _length(points[numbers == number], landmarks.grid.steps)
        for number, name in enumerate(names, 1)
    }


def _length(points: np.ndarray, steps: Sequence[float]) -> str:
    """The distance between two marks' centres. A mark may be one voxel or a small blob."""
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    if not len(points):
        return ""
    if len(points) > _MOST_VOXELS:
        return f"{len(points)} marked voxels"
    count, marks = connected_components(np.abs(points[:, None] - points).max(axis=2) <= 1)
    if count != 2:
        return "1 landmark" if count == 1 else f"{count} landmarks"
    one, other = (points[marks == mark].mean(axis=0) for mark in (0, 1))
    return repr(float(np.linalg.norm((one - other) * steps)))
