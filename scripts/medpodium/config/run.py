"""A run's config, as the user writes it."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from medpodium.config.base import FOLDER_NAMES, ONE_OR_MANY, Seed, Settings
from medpodium.config.definition import Folds, Size
from medpodium.config.methods import Method
from medpodium.config.roi import Roi
from medpodium.config.sets import expand_sets
from medpodium.config.sources import DataSettings
from medpodium.config.submissions import Submissions
from medpodium.config.tasks import MetricNames, Scheme

Device = Literal["auto", "cpu", "cuda"]


class TaskRun(Settings):
    """One task of a run."""

    methods: Annotated[dict[str, Method], FOLDER_NAMES, BeforeValidator(expand_sets)] = {}
    """The methods by name. One with `for_each` stands for [a set](config.md#sets-of-methods)."""
    submissions: Submissions | None = None
    """A folder in which each entry is one team, or `{path: FOLDER}` with keys for all teams."""
    protocol: str | None = None
    """One of the task's named protocols, in place of its default."""
    rank_by: MetricNames | None = None
    """Metrics to rank by, in place of the protocol's."""
    scheme: Scheme | None = None
    """A ranking scheme, in place of the protocol's."""

    @model_validator(mode="after")
    def _someone_takes_part(self) -> Self:
        if not self.methods and not self.submissions:
            raise ValueError("a task needs 'methods' or 'submissions'")
        return self


class BenchmarkRun(DataSettings):
    """One benchmark of a run."""

    definition: str | None = None
    """The definition's file. Not needed under the names `erdes`, `qata`, `hrdc` and `feta`."""
    split: str | None = None
    """One of the definition's `splits`."""
    folds: Folds | None = None
    """The number of folds, in place of the definition's."""
    input_size: Size | None = None
    """The size of the model input, in place of the definition's."""
    roi: Roi | None = None
    """Given, it says that the clips are raw, and how to crop them to the eye."""
    shards: Annotated[int, Field(ge=1, le=1000)] = 1
    """Into how many jobs each method's inference, and its scoring of masks, are split."""
    subgroups: Annotated[list[str], ONE_OR_MANY] = []
    """Columns of the case table by which to rank again."""
    tasks: Annotated[dict[str, TaskRun], Field(min_length=1)]
    """The tasks to run, by name."""

    @field_validator("roi", mode="before")
    @classmethod
    def _roi_is_not_blank(cls, given: object) -> object:
        if given is None:
            raise ValueError("is empty. For the authors' detector, write {weights: published}.")
        return given


class Run(Settings):
    """A whole config file."""

    seed: Seed = 0
    """Seeds the folds, training, resampling and made-up data."""
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 1000
    """Bootstrap resamples behind the intervals."""
    device: Device = "auto"
    """Where networks run. `auto` takes a GPU if the machine that starts the run has one."""
    benchmarks: Annotated[dict[str, BenchmarkRun], FOLDER_NAMES, Field(min_length=1)]
    """The benchmarks to run, by name."""
