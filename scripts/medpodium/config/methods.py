"""The kinds of method that a config can enter for a task."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, NonNegativeInt, PositiveFloat, PositiveInt

from medpodium.config.base import Settings, require_choice
from medpodium.config.definition import Size

# The kinds of task that each baseline serves.
TRIVIAL = {
    "majority": ("classification", "segmentation"),
    "constant": ("classification", "segmentation"),
    "mean": ("measurement",),
    "line": ("measurement",),
}
NETWORKS = {
    "small_cnn": ("classification", "measurement"),
    "small_unet": ("segmentation",),
}
BASELINES = TRIVIAL | NETWORKS
BASELINE_TABLE = "predictions.csv"  # in a baseline's folder, unless that holds masks


class BaseMethod(Settings):
    """What all kinds of method have in common."""

    # Keys that say how a method is shown, and so never cause it to be run again.
    DISPLAY: ClassVar[set[str]] = {"ranked", "trained_on"}

    ranked: bool = True
    """`false` shows the method without letting it move anyone's rank or penalty."""

    @property
    def competes(self) -> bool:
        return self.ranked

    @property
    def recipe(self) -> dict[str, object]:
        """The settings that the predictions depend on."""
        return self.model_dump(exclude=self.DISPLAY)


class Predictions(BaseMethod):
    """Predictions made elsewhere."""

    predictions: str
    """A folder of masks, or for other kinds of task a table."""
    trained_on: Literal["other_data", "other_folds", "these_cases"] | None = None
    """Required where there is no official test set. `these_cases` is shown and not ranked."""
    positive: str | None = None
    """The class, by name, that the table's `probability` and its label 1 stand for."""

    @property
    def competes(self) -> bool:
        return self.ranked and self.trained_on != "these_cases"


class Trivial(BaseMethod):
    """A baseline that never looks at an image."""

    baseline: str
    """`majority`, `constant`, `mean` or `line`."""
    label: NonNegativeInt = 0
    """The label that `constant` gives to every case or pixel."""


class Network(BaseMethod):
    """A network that the pipeline trains from scratch."""

    baseline: str
    """`small_cnn` or `small_unet`."""
    size: Size | None = None
    """The size that the network works at. By default the model input, halved until small."""
    width: PositiveInt = 16
    """The number of channels of the first layer."""
    epochs: PositiveInt = 20
    """Passes over the training cases. The one with the best validation loss is kept."""
    batch_size: PositiveInt | None = None
    """Cases in one step. By default 8, or 2 for segmenting volumes."""
    learning_rate: PositiveFloat = 3e-3
    """The peak of AdamW's one-cycle schedule."""
    threads: PositiveInt = 1
    """CPU threads. Results depend on this number, so `--cores` does not change it."""


AnyMethod = Predictions | Trivial | Network


def parse_method(fields: object) -> AnyMethod:
    """A method of the kind that its keys imply."""
    if not isinstance(fields, dict) or not fields:
        raise ValueError("a method looks like {predictions: PATH} or {baseline: NAME}")
    if "predictions" in fields:
        return Predictions.model_validate(fields)
    if "baseline" in fields:
        fields = fields | {"baseline": str(fields["baseline"]).lower()}
        require_choice("baseline", fields["baseline"], BASELINES)
        return (Trivial if fields["baseline"] in TRIVIAL else Network).model_validate(fields)
    for key in fields:
        require_choice(
            "key", key, Predictions.model_fields | Trivial.model_fields | Network.model_fields
        )
    raise ValueError("a method needs the key 'predictions' or 'baseline'")


Method = Annotated[AnyMethod, BeforeValidator(parse_method)]
