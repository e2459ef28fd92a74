"""What passes between the steps of running a method."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from medpodium.config.base import Settings
from medpodium.config.definition import Modality
from medpodium.config.tasks import Task
from medpodium.io.grids import Grid
from medpodium.models.answers import Row
from medpodium.preprocess.window import Window

AGE = "Gestational age"


class Job(Settings):
    """What a method is run on."""

    task: Task
    modality: Modality
    is_feta: bool = False
    files: int = 1  # of one image, where each channel has its own
    data: Path
    index: Path | None = None  # of the model inputs, in their folder
    digest: str  # of the method, its files and our code
    seed: int
    variables: dict[str, str]  # of the method's process


class Case(NamedTuple):
    """All that is known here of a case. Its truth is not."""

    key: str  # a digest of all that its answer depends on
    image: Path
    prepared: Path | None
    age: str
    channels: tuple[Path, ...] = ()  # all the image's files, where they are numbered as nnU-Net's

    @property
    def number(self) -> int:
        """Stands for its name, and seeds random numbers."""
        return int(self.key[:8], 16)


class View(NamedTuple):
    """How the array that a method saw lies on the source's grid."""

    shape: tuple[int, ...]
    window: Window
    grid: Grid


class Mask(NamedTuple):
    labels: np.ndarray
    grid: Grid


class Maps(NamedTuple):
    """The probability of the background and of each label."""

    chances: np.ndarray
    window: Window


Answer = Row | Mask | Maps


class Failure(Exception):
    """Why a case has no answer."""

    def __init__(
        self, cause: str, status: Literal["missing", "unreadable", "wrong_grid"] = "missing"
    ) -> None:
        super().__init__(cause)
        self.cause, self.status = cause, status


class Died(Failure):
    """The model must be loaded again."""


class Overdue(Died):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"gave no answer within {seconds:g} s, the limit 'seconds_per_case'")


class CannotStart(Failure):
    """No case can be answered."""
