"""A benchmark's definition: its layout, its model input and its tasks."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from medpodium.config.base import FOLDER_NAMES, ONE_OR_MANY, Settings
from medpodium.config.download import Download
from medpodium.config.tasks import Segmentation, Task

Layout = Literal["table", "erdes", "qata", "hrdc", "feta", "nnunet"]
Modality = Literal["photo", "xray", "fundus", "ultrasound", "volume"]
Evaluation = Literal["test_set", "cross_validation", "holdout"]
Size = Annotated[list[Annotated[PositiveInt, Field(le=4096)]], ONE_OR_MANY, Field(min_length=1)]
Folds = Annotated[int, Field(ge=2, le=100)]

INPUT_SIZES: dict[Modality, list[int]] = {
    "photo": [224, 224],
    "xray": [224, 224],
    "fundus": [512, 512],
    "ultrasound": [96, 128, 128],
    "volume": [128, 128, 128],
}
_KINDS_OF_LAYOUT = {
    "erdes": ["classification"],
    "hrdc": ["classification"],
    "qata": ["classification", "segmentation"],
    "feta": ["segmentation", "measurement"],
    "nnunet": ["segmentation"],
}


def sides(size: list[int], modality: Modality) -> list[int]:
    """A size with one number for each axis of the modality. A lone number serves them all."""
    axes = len(INPUT_SIZES[modality])
    if len(size) not in (1, axes):
        raise ValueError(f"a size for '{modality}' has 1 or {axes} numbers, not {len(size)}")
    return size * (axes // len(size))


class Definition(Settings):
    """A benchmark, built in or a user's own."""

    title: str
    """The benchmark's name in the report."""
    layout: Layout = "table"
    """The reader of the data folder. [`nnunet`](nnunet.md) needs no other key but `title`."""
    cases: str | None = None
    """For the layout `table`, the CSV file of cases. Its paths start at its own folder. With an
    archive or `download` as `data`, the file of that name in it."""
    # Never dumped, since an address may hold a token, and dumps reach `params` and the report.
    download: Download | None = Field(default=None, exclude=True)
    """Where `data: download` finds the data."""
    modality: Modality
    """The kind of image, which chooses the preprocessing. `ultrasound` means clips."""
    channels: list[str] = []
    """For the layout `nnunet`, a name for each of an image's files. By default `channel_names`."""
    patient_pattern: str | None = None
    """For the layout `nnunet`, a regular expression that finds the patient in a case's name."""
    input_size: Size | None = None
    """The size of the model input: frames or slices if any, height, width."""
    evaluation: Evaluation | None = None
    """What is scored. By default the test set if `cases` has a `split` column, else all cases."""
    folds: Annotated[int, Field(ge=1, le=100)] = 5
    """The number of folds of `cross_validation`: at least 2, unless `folds_file` gives them."""
    folds_file: str | None = Field(default=None, exclude=True)  # a path, so never dumped
    """For the layout `nnunet`, its `splits_final.json`, if that lies in no usual place."""
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of cases that `holdout` draws for its test set."""
    blind_names: bool = False
    """Whether no case's name hints at its truth. Only then is a team whose model was run told
    which cases it failed, and not merely how many."""
    citation: str = ""
    """The work to cite for the data."""
    licence: str = ""
    """The data's terms of use."""
    caveats: Annotated[list[str], ONE_OR_MANY] = []
    """What a reader of any task's results must know."""
    tasks: Annotated[dict[str, Task], FOLDER_NAMES, Field(min_length=1)]
    """The tasks by name."""
    split: str = ""
    """The entry of `splits` that holds unless a run chooses another."""
    splits: dict[str, dict[str, Any]] = {}
    """Variants by name: keys to lay over the definition. A task set to `null` is taken out."""

    @property
    def size(self) -> list[int]:
        return sides(self.input_size or INPUT_SIZES[self.modality], self.modality)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if (self.layout == "table") != (self.cases is not None):
            raise ValueError("give either 'cases', a CSV file, or a built-in 'layout'")
        sides(self.input_size or [1], self.modality)
        for name, task in self.tasks.items():
            if task.kind not in _KINDS_OF_LAYOUT.get(self.layout, [task.kind]):
                raise ValueError(f"the layout '{self.layout}' holds no {task.kind} for '{name}'")
        segments = any(isinstance(task, Segmentation) for task in self.tasks.values())
        if segments and self.modality == "ultrasound":
            raise ValueError("clips cannot be segmented. For still pictures use modality 'xray'.")
        return self

    @model_validator(mode="after")
    def _nnunet_keys_suit(self) -> Self:
        ignores = any(getattr(task, "ignore_label", None) for task in self.tasks.values())
        if ignores and not all(isinstance(task, Segmentation) for task in self.tasks.values()):
            raise ValueError("'ignore_label' is for benchmarks whose tasks are all segmentations")
        for key in ("channels", "patient_pattern", "folds_file"):
            if getattr(self, key) and self.layout != "nnunet":
                raise ValueError(f"'{key}' is for the layout 'nnunet'")
        if len(self.channels) > 1 and self.modality not in ("volume", "xray"):
            raise ValueError("an image of several files needs the modality 'volume' or 'xray'")
        if self.folds < 2 and not self.folds_file:
            raise ValueError("'folds' must be 2 or more")
        try:
            re.compile(self.patient_pattern or "")
        except re.error as error:
            raise ValueError(f"'patient_pattern' is no regular expression: {error}") from error
        return self
