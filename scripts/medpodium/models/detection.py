"""Detection from a segmentation: an image is positive when any of its pixels is."""

from pathlib import Path

import pandas as pd

from medpodium.io.masks import read_mask
from medpodium.io.submitted import save_failures
from medpodium.models.answers import load_chances, save_table
from medpodium.models.members import Member


def detect(source: Member, labels: list[int], cases: list[str], folder: Path) -> None:
    """A case's probability is that of its likeliest pixel, or 0 or 1 for a bare mask."""
    peaks = {case: _peak(source, case, labels) for case in cases if case in source.masks}
    save_table(folder, pd.DataFrame({"probability": peaks}))
    save_failures(folder, {case: source.no_answer for case in cases if case not in peaks})


def _peak(source: Member, case: str, labels: list[int]) -> float:
    chances = load_chances(source.predictions, case)
    return chances.peak if chances else float(read_mask(source.masks[case], labels).voxels.any())
