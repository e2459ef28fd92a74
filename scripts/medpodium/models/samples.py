"""Model inputs as a network takes them."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import torch

from medpodium.io.tables import load_table
from medpodium.models.objectives import Objective
from medpodium.preprocess.prepared import load_prepared
from medpodium.preprocess.window import Window, resize


def with_inputs(cases: pd.DataFrame, index: Path) -> pd.DataFrame:
    """The cases whose image could be read, with the name of their file in a column `input`."""
    names = load_table(index).set_index("image_digest")["input"]
    return cases.assign(input=cases["image_digest"].map(names)).dropna(subset="input")


def load_input(path: Path, size: Sequence[int]) -> tuple[np.ndarray, Window]:
    prepared = load_prepared(path)
    return np.stack([resize(channel, size) for channel in prepared.values]), prepared.crop.window


def as_tensor(inputs: np.ndarray) -> torch.Tensor:
    tensor = torch.from_numpy(inputs)
    return tensor / 255 if tensor.dtype == torch.uint8 else tensor


class Samples:
    """Inputs and targets at the network's size, made once and kept on disk for all epochs."""

    def __init__(
        self, cases: pd.DataFrame, inputs: Path, objective: Objective, size: Sequence[int]
    ) -> None:
        for row, case in enumerate(cases.to_dict("records")):
            values, window = load_input(inputs / case["input"], size)
            target = objective.target(case, window, size)
            if row == 0:
                self.inputs = _on_disk(inputs, len(cases), values)
                self.targets = _on_disk(inputs, len(cases), target)
            self.inputs[row], self.targets[row] = values, target

    def __len__(self) -> int:
        return len(self.inputs)

    def batch(self, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        return as_tensor(np.asarray(self.inputs[rows])), torch.from_numpy(
            np.asarray(self.targets[rows])
        )


def _on_disk(folder: Path, count: int, like: np.ndarray) -> np.memmap:
    # Beside the inputs, since the system's temporary folder is often small, or held in memory.
    with TemporaryFile(dir=folder) as file:
        return np.memmap(file, like.dtype, "w+", shape=(count, *like.shape))
