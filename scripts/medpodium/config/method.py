"""What all kinds of method have in common."""

from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple

from medpodium.config.base import Settings, require_choice
from medpodium.config.definition import Definition
from medpodium.config.tasks import AnyTask, Classification

BASELINE_TABLE = "predictions.csv"  # in a folder of answers, unless that holds masks
TIMES = "times.csv"  # in a folder of answers, each case's seconds
NETWORK_ANSWERS = "predictions"  # the name of a network's folder of answers
UNPACKED = "files"  # in a folder of answers, an archive's content
TrainedOn = Literal["other_data", "other_folds", "these_cases"]


class Setting(NamedTuple):
    """Where a method is entered."""

    benchmark: Definition
    task_name: str
    made_up: bool

    @property
    def task(self) -> AnyTask:
        return self.benchmark.tasks[self.task_name]


class BaseMethod(Settings):
    """A way to answer a task's cases."""

    # Keys that say how a method is shown, and so never cause it to be run again.
    DISPLAY: ClassVar[set[str]] = {"ranked", "trained_on"}
    # Keys that may hold a path, which neither a job's `params` nor the report may see.
    PATHS: ClassVar[set[str]] = set()
    # The folder of its answers, whose name says which rule fills it.
    ANSWERS: ClassVar[str]

    ranked: bool | None = None
    """`false` shows the method without letting it move anyone's rank or penalty. That is the
    default for baselines beside `submissions`."""

    @property
    def competes(self) -> bool:
        return self.ranked is not False

    @property
    def needs_inputs(self) -> bool:
        """Whether it reads preprocessed images."""
        return False

    @property
    def settings(self) -> dict[str, object]:
        """The settings that the predictions depend on, paths aside."""
        return self.model_dump(mode="json", by_alias=True, exclude=self.DISPLAY | self.PATHS)

    def runs(self) -> Mapping[str, "BaseMethod"]:
        """Its runs by their label, which is blank for a method that has one."""
        return {"": self}

    def check(self, setting: Setting) -> None:
        """Raise ValueError if it cannot serve this task."""


class Outsider(BaseMethod):
    """A method that the pipeline did not train."""

    trained_on: TrainedOn | None = None
    """Required where there is no official test set. `these_cases` is shown and not ranked."""
    positive: str | None = None
    """The class, by name, that its `probability` and its label 1 stand for."""

    @property
    def competes(self) -> bool:
        return super().competes and self.trained_on != "these_cases"

    def check(self, setting: Setting) -> None:
        if self.trained_on is None and setting.benchmark.evaluation != "test_set":
            raise ValueError(
                "there is no official test set, so this method may have trained on the cases that "
                "are scored. State 'trained_on': other_data, other_folds or these_cases."
            )
        _check_positive(self.positive, setting.task)


def _check_positive(positive: str | None, task: AnyTask) -> None:
    if not isinstance(task, Classification) or len(task.classes) > 2:
        if positive:
            raise ValueError("'positive' is for tasks with two classes")
    elif positive:
        require_choice("class", positive.casefold(), (name.casefold() for name in task.classes))
    elif task.ask_positive:
        raise ValueError(
            "sources disagree on this task's positive class. State 'positive', the class that "
            f"the probabilities are of: {' or '.join(task.classes)}."
        )


def require_kind(baseline: str, kinds: Mapping[str, tuple[str, ...]], task: AnyTask) -> None:
    """`kinds` holds the kinds of task that each baseline serves."""
    if task.kind not in kinds[baseline]:
        suited = ", ".join(name for name, served in kinds.items() if task.kind in served)
        raise ValueError(f"'{baseline}' does no {task.kind}. Choose from: {suited}.")
