"""How raw ultrasound clips are cropped to the eye."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from medpodium.config.base import Settings
from medpodium.config.paths import DEMO, require_path

PUBLISHED = "published"
HUB = "hf://"
_AUTHORS = f"{HUB}pcvlab/yolov8_ocular_ultrasound_globe_detection"


class Roi(Settings):
    """The YOLOv8 detector that finds the globe."""

    weights: str | None = None
    """`published` for those of ERDES's authors, a `.pt` or `.safetensors` file, or
    `hf://owner/repository[/file]`. The default is `published`, unless `boxes` is given. Beside
    `boxes`, they are where training starts."""
    boxes: str | None = None
    """A table of boxes to train the detector on, or `demo` for those of the made-up clips."""
    size: Annotated[int, Field(ge=64, le=1280, multiple_of=32)] | None = None
    """The longer side of a frame as the detector sees it. By default that of `weights`, or 320."""
    frames: Annotated[int, Field(ge=1, le=100)] = 9
    """How many frames of each clip the detector looks at, evenly spread."""
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """The score from which a frame's best box counts."""
    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 2000
    """Training steps, of eight frames each."""
    threads: Annotated[int, Field(ge=1, le=256)] = 2
    """Threads for training. The weights are repeatable at one number of them."""

    @property
    def source(self) -> str | None:
        """The file or address of the weights to start from, unless they are random."""
        weights = self.weights or (None if self.boxes else PUBLISHED)
        return _AUTHORS if weights == PUBLISHED else weights

    @field_validator("weights")
    @classmethod
    def _can_be_had(cls, weights: str | None) -> str | None:
        if weights is None or weights == PUBLISHED:
            return weights
        if weights.startswith(HUB) and all([*weights.removeprefix(HUB).split("/"), ""][:2]):
            return weights
        if "://" in weights or not Path(weights).is_absolute():
            raise ValueError(f"give 'published', a file or {HUB}owner/repository, not '{weights}'")
        require_path(Path(weights), folder=False)
        return weights

    @field_validator("boxes")
    @classmethod
    def _is_a_table(cls, boxes: str | None) -> str | None:
        if boxes is not None and boxes != DEMO:
            require_path(Path(boxes), folder=False)
        return boxes

    @model_validator(mode="after")
    def _training_needs_boxes(self) -> Self:
        if not self.boxes and (given := sorted(self.model_fields_set & {"steps", "threads"})):
            raise ValueError(f"'{given[0]}' has no effect without 'boxes' to train on")
        return self
