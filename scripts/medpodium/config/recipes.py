"""How a network is trained: the papers' recipes and our own, as data.

docs/training.md says which parts of a paper's recipe are confirmed, and which are our choice.
"""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from medpodium.config.base import ONE_OR_MANY, Settings

Optimiser = Literal["adam", "adamw", "sgd"]
Schedule = Literal["constant", "plateau", "one_cycle"]
LossTerm = Literal["cross_entropy", "focal", "dice", "case_dice"]
Balance = Literal["none", "weights", "resample"]
Keep = Literal["loss", "score", "last"]
Share = Annotated[float, Field(ge=0, lt=1)]

_AXES = {"horizontal": -1, "vertical": -2, "depth": -3}


class Augmentation(Settings):
    """Random changes to each training case. Each is drawn evenly, up to the amount given."""

    shift: Share = 0
    """Along each axis, as a share of the side."""
    rotate: Annotated[float, Field(ge=0, le=180)] = 0
    """In degrees: about each axis of a volume, and otherwise in the picture's plane."""
    scale: Share = 0
    """Of the whole, as a share."""
    stretch: Share = 0
    """Along and across each axis, as a share. With the three above, any affine change."""
    perspective: Annotated[float, Field(ge=0, le=0.3)] = 0
    """By how much one edge may grow and its opposite shrink, as a share."""
    flip: Annotated[list[Literal["horizontal", "vertical", "depth"]], ONE_OR_MANY] = []
    """The directions in which half of the cases are mirrored. A clip's depth is time."""
    brightness: Share = 0
    """A gain on all values, as a share."""
    contrast: Share = 0
    """A gain on the distance from the case's mean, as a share."""
    colour: Share = 0
    """A gain on each channel by itself, as a share."""
    noise: Share = 0
    """The standard deviation of Gaussian noise, where white is 1."""
    splice: Annotated[float, Field(ge=0, le=1)] = 0
    """For segmentation, the share of batches in which each case takes another's right half."""

    @property
    def flip_axes(self) -> list[int]:
        """Counted from the end."""
        return sorted({_AXES[direction] for direction in self.flip})


@dataclass(frozen=True)
class Recipe:
    """All that the training loop is told. `Network` has a key for each part, and explains it."""

    epochs: int
    batch_size: int
    learning_rate: float
    optimiser: Optimiser = "adam"
    weight_decay: float = 0
    schedule: Schedule = "constant"
    loss: tuple[LossTerm, ...] = ("cross_entropy",)
    balance: Balance = "none"
    augment: Augmentation = field(default_factory=Augmentation)
    patch: tuple[int, ...] = ()
    keep: Keep = "loss"
    keep_after: float = 0
    validate_every: int = 1
    validation_share: float = 0.15
    frozen: bool = False
    mixed_precision: bool | None = None  # None: on a GPU only
    mirror: bool = False
    longest_side: int | None = None  # to which a larger model input is shrunk


_BOTH_WAYS: list[Literal["horizontal", "vertical", "depth"]] = ["horizontal", "vertical"]

PLAIN = Recipe(
    epochs=20,
    batch_size=8,
    learning_rate=3e-3,
    optimiser="adamw",
    weight_decay=0.01,
    schedule="one_cycle",
    balance="weights",
    augment=Augmentation(shift=1 / 16, brightness=0.1),  # no mirroring: sides can be labels
)
PLAIN_MASKS = replace(PLAIN, loss=("cross_entropy", "dice"))
PROBE = replace(PLAIN, epochs=100, batch_size=32, augment=Augmentation(), frozen=True)

ERDES = Recipe(epochs=50, batch_size=4, learning_rate=1.5e-5, schedule="plateau", keep="score")
QATA = Recipe(
    epochs=50,
    batch_size=32,
    learning_rate=1e-4,
    balance="resample",
    augment=Augmentation(shift=0.1, rotate=10),
)
QATA_MASKS = replace(QATA, loss=("dice", "focal"))
HRDC_RESNET = Recipe(
    epochs=30,
    batch_size=16,
    learning_rate=1e-4,
    augment=Augmentation(brightness=0.2, contrast=0.2, rotate=30, flip=_BOTH_WAYS),
)
HRDC_CONVNEXT = Recipe(
    epochs=35,
    batch_size=16,
    learning_rate=2.5e-4,
    optimiser="adamw",
    weight_decay=0.01,
    balance="resample",
    augment=Augmentation(
        shift=0.05, rotate=15, scale=0.1, stretch=0.05, perspective=0.1, flip=_BOTH_WAYS, noise=0.02
    ),
)
HRDC_FLAIR = Recipe(
    epochs=20,
    batch_size=16,
    learning_rate=1e-4,
    balance="resample",
    augment=Augmentation(
        rotate=15, scale=0.1, flip=_BOTH_WAYS, brightness=0.1, contrast=0.1, colour=0.05
    ),
)

_TUNED_CHANGES = Augmentation(
    shift=0.08,
    rotate=12,
    scale=0.15,
    stretch=0.06,
    flip=["horizontal"],
    brightness=0.2,
    contrast=0.3,
)
TUNED_MASKS = Recipe(
    epochs=14,
    batch_size=8,
    learning_rate=2e-3,
    optimiser="adamw",
    weight_decay=0.05,
    schedule="one_cycle",
    loss=("cross_entropy", "case_dice"),
    augment=_TUNED_CHANGES.model_copy(update={"splice": 0.5}),
    keep="score",
    keep_after=0.8,  # while the rate is high, an epoch's score is too much a matter of luck
    validation_share=0.05,  # enough to choose among three settled epochs
    mixed_precision=True,
    mirror=True,
    longest_side=208,
)
TUNED_VOLUMES = replace(
    TUNED_MASKS,
    epochs=100,
    batch_size=2,
    learning_rate=1e-2,
    loss=("cross_entropy", "dice"),
    augment=Augmentation(rotate=10, scale=0.1, stretch=0.05, brightness=0.1, contrast=0.1),
    balance="weights",
    patch=(48,),
    keep_after=0,
    validate_every=20,
    validation_share=PLAIN.validation_share,
    mirror=False,
    longest_side=80,
)
TUNED_CLASSES = replace(
    TUNED_MASKS,
    epochs=20,
    batch_size=16,
    learning_rate=3e-4,
    loss=("cross_entropy",),
    balance="weights",
    augment=_TUNED_CHANGES,
    keep="loss",
    keep_after=0,
    validation_share=PLAIN.validation_share,
    longest_side=None,
)
# The keys of `Architecture` that a tuned recipe sets, by the network's family.
TUNED_DESIGNS: dict[str, dict[str, object]] = {
    "decoder": {"depth": 4, "decoder": [64, 32]},
    "unet3d": {"width": 16, "depth": 3, "norm": "batch"},
    "unetplusplus3d": {"width": 16, "norm": "batch"},
}


def tuned_recipe(kind: str, axes: int) -> Recipe:
    if kind != "segmentation":
        return TUNED_CLASSES
    return TUNED_MASKS if axes == 2 else TUNED_VOLUMES


def usual_recipe(family: str, baseline: str, task_name: str, kind: str, axes: int) -> Recipe:
    """The recipe of the paper that the network is from. A 3-D U-Net has none, and gets ours."""
    if family == "erdes":
        steady = baseline in ("senet", "vnet") or task_name == "macula_detached_vs_intact"
        return replace(ERDES, schedule="constant") if steady else ERDES
    if family == "classifier":
        convnext = (
            replace(HRDC_CONVNEXT, epochs=20) if task_name == "retinopathy" else HRDC_CONVNEXT
        )
        hrdc = {"resnet34": HRDC_RESNET, "convnext": convnext, "flair": HRDC_FLAIR}
        return hrdc.get(baseline, QATA)
    if family == "decoder":
        return QATA_MASKS
    if family in ("unet3d", "unetplusplus3d"):
        return TUNED_VOLUMES
    if kind != "segmentation":
        return PLAIN
    return PLAIN_MASKS if axes == 2 else replace(PLAIN_MASKS, batch_size=2)
