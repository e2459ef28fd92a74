"""Detection from a segmentation: an image is positive when any of its pixels is."""

from pathlib import Path

import pandas as pd

from medpodium.config.tasks import Segmentation
from medpodium.io.masks import read_known
from medpodium.io.submitted import save_failures
from medpodium.models.answers import save_table
from medpodium.models.members import Member


def detect(source: Member, task: Segmentation, cases: list[str], folder: Path) -> None:
    """A case's probability is that of its likeliest pixel, or 0 or 1 for a bare mask."""
    peaks = {case: _peak(source, case, task) for case in cases if case in source.masks}
    save_table(folder, pd.DataFrame({"probability": peaks}))
    save_failures(folder, {case: source.no_answer for case in cases if case not in peaks})


def _peak(source: Member, case: str, task: Segmentation) -> float:
    if chances := source.chances(case):
        return chances.peak
    mask, _ = read_known(source.masks[case], sorted(task.labels), task.ignore_label)
    return float(mask.voxels.any())
