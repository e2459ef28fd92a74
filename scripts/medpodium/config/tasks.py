"""A task: what is predicted, how it is scored, and how methods are ranked."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from medpodium.config import metrics as catalogue
from medpodium.config.base import ONE_OR_MANY, Settings, require_choice

Scheme = Literal[
    "mean-then-rank",
    "median-then-rank",
    "rank-then-mean",
    "rank-then-median",
    "test-then-rank",
    "label-rank-sum",
]
MetricName = Annotated[str, AfterValidator(lambda name: catalogue.without_unit(name.lower()))]
MetricNames = Annotated[list[MetricName], ONE_OR_MANY, Field(min_length=1)]


class Protocol(Settings):
    """One way to rank the methods."""

    rank_by: MetricNames
    """The metric that ranks. Several are ranked one by one, then by their mean rank."""
    scheme: Scheme = "mean-then-rank"
    """How per-case values become a ranking."""
    euler_anatomy: dict[int, int] = {}
    """Each label's true Euler characteristic, to compare with in place of the reference's."""


class Published(Settings):
    """Results from the literature, to show beside the leaderboard."""

    source: str
    """Where the figures come from."""
    differs: str = ""
    """Why even a run on the whole data set cannot be set against them, if it cannot."""
    rows: dict[str, dict[str, float]]
    """Each published method's values, by metric."""


class BaseTask(Protocol):
    """What all kinds of task have in common."""

    allowed_metrics: ClassVar[dict[str, catalogue.Metric]]

    title: str = ""
    """The task's name in the report."""
    metrics: MetricNames
    """The leaderboard's columns. Metrics that rank are always among them."""
    protocol: str = "default"
    """The name of the protocol that `rank_by` and `scheme` state."""
    other_protocols: dict[str, Protocol] = {}
    """Further protocols by name. A run chooses one with `protocol`."""
    counts: dict[Literal["train", "val", "test", "all"], int | list[int]] = {}
    """The official number of cases in each split: a total, or one for each class."""
    published: Published | None = None
    """Results from the literature."""
    caveats: Annotated[list[str], ONE_OR_MANY] = []
    """What a reader of this task's results must know."""

    @property
    def protocols(self) -> dict[str, Protocol]:
        """Every protocol by name, the one in force first."""
        own = Protocol(rank_by=self.rank_by, scheme=self.scheme, euler_anatomy=self.euler_anatomy)
        return {self.protocol: own} | self.other_protocols

    @property
    def shown_metrics(self) -> list[str]:
        """The leaderboard's metrics, those that rank first."""
        return list(dict.fromkeys([*self.rank_by, *self.metrics]))

    @property
    def needed_metrics(self) -> list[str]:
        """Every metric that the leaderboard or any protocol reads, in a fixed order."""
        needed = set(self.metrics)
        for protocol in self.protocols.values():
            needed.update(protocol.rank_by)
            if protocol.euler_anatomy:
                needed.update(("betti0", "betti1", "betti2"))
        return sorted(needed)

    def outline(self, *further: str) -> dict[str, object]:
        """The fields that say what is predicted. A job that gets no others outlasts their edits."""
        fields = {"kind", "truth", "classes", "labels", "ignore_label", *further}
        return self.model_dump(include=fields)

    @model_validator(mode="after")
    def _metrics_suit_the_kind(self) -> Self:
        for name in self.needed_metrics:
            require_choice("metric", name, self.allowed_metrics)
        for protocol in self.protocols.values():
            for name in protocol.rank_by:
                self._require_rankable(name, protocol.scheme)
        return self

    def _require_rankable(self, name: str, scheme: Scheme) -> None:
        if self.allowed_metrics[name].scale is catalogue.Scale.COUNT:
            raise ValueError(f"'{name}' cannot rank: neither more nor less of it is better")
        per_case = name in catalogue.MASK or name == "error_percent"
        if not per_case and scheme != "mean-then-rank":
            raise ValueError(f"'{name}' has no value for one case, so {scheme} cannot rank by it")


class Classification(BaseTask):
    """One class for each case."""

    allowed_metrics = catalogue.CLASSIFICATION

    kind: Literal["classification"] = "classification"
    """The kind of task."""
    truth: str = "label"
    """The column of `cases` that holds each case's class, by name or number."""
    classes: Annotated[list[str], Field(min_length=2)]
    """The classes' names, from label 0 up. Of two, the second is the positive one."""
    rank_by: MetricNames = ["f1"]
    metrics: MetricNames = ["accuracy", "precision", "sensitivity", "specificity", "f1", "auroc"]
    """The leaderboard's columns. More than two classes also get `balanced_accuracy` and `kappa`."""
    ask_positive: bool = False
    """Whether predictions must name their `positive` class, because sources disagree on it."""

    @model_validator(mode="before")
    @classmethod
    def _metrics_for_many_classes(cls, given: Any) -> Any:
        classes = given.get("classes") if isinstance(given, dict) else None
        usual = cls.model_fields["metrics"].default
        has_many = isinstance(classes, list) and len(classes) > 2
        return {"metrics": [*usual, "balanced_accuracy", "kappa"]} | given if has_many else given

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        if len({name.casefold() for name in self.classes}) < len(self.classes):
            raise ValueError("two classes have the same name")
        return self

    def class_number(self, word: str) -> int | None:
        """The class that a table's cell gives, by its name or else its number."""
        names = [name.casefold() for name in self.classes]
        word = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", word) if word not in names else word
        if word.casefold() in names:
            return names.index(word.casefold())
        if any(name.isdecimal() and name != str(number) for number, name in enumerate(names)):
            return None  # where classes are named 1, 2 and 3, a number can only be a name
        if len(names) == 2 and word.casefold() in ("false", "true"):
            return int(word.casefold() == "true")
        return int(word) if re.fullmatch(r"\d{1,99}", word) and int(word) < len(names) else None


class Segmentation(BaseTask):
    """One label for each pixel or voxel."""

    allowed_metrics = catalogue.MASK | catalogue.POOLED

    kind: Literal["segmentation"] = "segmentation"
    """The kind of task."""
    truth: str = "mask"
    """The column of `cases` that holds the path of each case's mask."""
    labels: Annotated[dict[PositiveInt, str], Field(min_length=1)]
    """Each label's number and name. 0 is the background."""
    regions: dict[str, Annotated[list[PositiveInt], Field(min_length=1)]] = {}
    """Named unions of labels. Where given, they are scored in place of the labels."""
    ignore_label: PositiveInt | None = None
    """The label of voxels whose truth is not known. They are neither scored nor learnt from."""
    rank_by: MetricNames = ["dice"]
    metrics: MetricNames = ["dice", "iou", "hd95"]
    tolerance_mm: PositiveFloat | None = None
    """The tolerance of `surface_dice`; in pixels where the files have no spacing."""
    empty_is_failure: bool = False
    """Whether a label that the prediction lacks costs as much as a failed case."""

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if "surface_dice" in self.needed_metrics and self.tolerance_mm is None:
            raise ValueError("surface_dice needs 'tolerance_mm'")
        if self.regions and any(each.euler_anatomy for each in self.protocols.values()):
            raise ValueError("'euler_anatomy' is given by label, so cannot go with 'regions'")
        if self.ignore_label in self.labels:
            raise ValueError(f"the 'ignore_label' {self.ignore_label} is also one of the 'labels'")
        for members in self.regions.values():
            for label in members:
                require_choice("label", str(label), map(str, self.labels))
        return self


class Measurement(BaseTask):
    """One or more positive quantities, such as lengths, for each case."""

    allowed_metrics = catalogue.MEASUREMENT

    kind: Literal["measurement"] = "measurement"
    """The kind of task."""
    truth: Annotated[list[str], ONE_OR_MANY, Field(min_length=1)]
    """The quantities' names, which are columns of `cases` and of predictions."""
    rank_by: MetricNames = ["error_percent"]
    metrics: MetricNames = ["error_percent", "r2"]
    covariate: str | None = None
    """The column of the case table on which the baseline `line` is fitted."""


AnyTask = Classification | Segmentation | Measurement
_KINDS: dict[str, type[AnyTask]] = {
    "classification": Classification,
    "segmentation": Segmentation,
    "measurement": Measurement,
}


def parse_task(fields: object) -> AnyTask:
    """A task of the kind that its `kind` names."""
    if not isinstance(fields, dict) or "kind" not in fields:
        raise ValueError(f"a task needs the key 'kind': {', '.join(_KINDS)}")
    kind = str(fields["kind"]).lower()
    require_choice("kind", kind, _KINDS)
    return _KINDS[kind].model_validate(fields)


Task = Annotated[AnyTask, BeforeValidator(parse_task)]
