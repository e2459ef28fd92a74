"""Methods that work on the predictions of other methods."""

from typing import Annotated, Literal

from pydantic import Field

from medpodium.config.base import ONE_OR_MANY
from medpodium.config.method import BaseMethod, Setting, require_kind
from medpodium.config.tasks import Classification, Measurement

# The kinds of task that each baseline serves.
FROM_MASKS: dict[str, tuple[str, ...]] = {
    "detection": ("classification",),
    "regression": ("measurement",),
}


class Derived(BaseMethod):
    """A method that names others of its benchmark under `from`."""

    ANSWERS = "derived"

    sources: Annotated[list[str], ONE_OR_MANY, Field(alias="from", min_length=1)]
    """The other methods, as `method` or `task/method`."""

    def named(self, own_task: str) -> list[tuple[str, str]]:
        """The task and the name of each source."""
        parts = (source.rpartition("/") for source in self.sources)
        return [(task or own_task, name) for task, _, name in parts]


class Ensemble(Derived):
    """Other methods of the task, taken together."""

    ensemble: Literal["vote", "mean"]
    """Whether the answers are counted, or their probabilities or quantities averaged."""

    def check(self, setting: Setting) -> None:
        if self.ensemble == "vote" and isinstance(setting.task, Measurement):
            raise ValueError("quantities cannot be voted on. Use 'ensemble: mean'.")
        named = self.named(setting.task_name)
        if any(task != setting.task_name for task, _ in named):
            raise ValueError("an ensemble takes methods of its own task")
        if len(set(named)) < len(named):
            raise ValueError("'from' names a method twice")


class FromMasks(Derived):
    """A baseline that works on another method's masks."""

    baseline: str
    """`detection` or `regression`."""

    def check(self, setting: Setting) -> None:
        require_kind(self.baseline, FROM_MASKS, setting.task)
        if isinstance(setting.task, Classification) and len(setting.task.classes) > 2:
            raise ValueError("'detection' is for tasks with two classes")
        (task, _), *others = self.named(setting.task_name)
        source = setting.benchmark.tasks.get(task)
        if others or (source and source.kind != "segmentation"):
            raise ValueError("'from' must name one method of a segmentation task, as TASK/METHOD")
