"""Baselines hand in their predictions as anyone else does: a table, or a folder of masks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.config.methods import BASELINE_TABLE
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.matching import case_key
from medpodium.io.tables import write_table
from medpodium.io.volumes import is_volume, read_grid


def grid_of(image: Path, shape: Sequence[int]) -> Grid:
    return read_grid(image) if is_volume(image) else Grid(tuple(shape))


def save_mask(folder: Path, case: str, mask: np.ndarray, grid: Grid) -> None:
    suffix = ".png" if grid.spacing_mm is None else ".nii.gz"
    write_mask(folder / f"{case_key(case)}{suffix}", mask, grid)


def save_table(folder: Path, rows: pd.DataFrame) -> None:
    """Write a table that is indexed by case."""
    table = rows.sort_index().rename_axis("case").reset_index()
    write_table(table, folder / BASELINE_TABLE, exact=True)
