"""A network that the pipeline trains or runs: a recipe, and the keys that change it."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from medpodium.config import recipes
from medpodium.config.architectures import Architecture
from medpodium.config.base import ONE_OR_MANY, Seed
from medpodium.config.definition import Size, sides
from medpodium.config.method import NETWORK_ANSWERS, BaseMethod, Setting, TrainedOn
from medpodium.config.recipes import Augmentation, Recipe

_SMALL = ("small_cnn", "small_unet")
_MOST_POSITIONS = {2: 128**2, 3: 64**3}  # of a small network's input
_WITHOUT_ENCODER = (*_SMALL, "unet3d", "unetplusplus3d")


def _none_as_no_change(given: Any) -> Any:
    is_none = isinstance(given, str) and given.lower() in ("none", "false")
    return Augmentation().model_dump() if is_none else given


class Network(Architecture, BaseMethod):
    """A network. Each key of training that is left out has the value that the recipe gives it."""

    ANSWERS = NETWORK_ANSWERS
    PATHS = {"baseline", "weights", "encoder_weights"}

    trained_on: TrainedOn | None = None
    """Required with your own weights where there is no test set. `these_cases` is not ranked."""
    seeds: Annotated[list[Seed], ONE_OR_MANY, Field(max_length=100)] = []
    """One run for each, shown as one row. By default one run, with the config's `seed`."""
    size: Size | None = None
    """The size that the network works at. By default the model input, or less by the recipe."""
    recipe: Literal["paper", "tuned"] | None = None
    """[The recipe](training.md) that the keys below change. By default the network's paper's."""
    epochs: PositiveInt | None = None
    """Passes over the training cases. With `weights`, there are none unless this is given."""
    frozen: bool | None = None
    """Whether the encoder stays as it starts. By default only `flair`'s does."""
    probe_epochs: PositiveInt | None = None
    """Epochs with the encoder frozen, before the `epochs` in which all of the network learns."""
    batch_size: PositiveInt | None = None
    """Cases in one step."""
    optimiser: recipes.Optimiser | None = None
    """`sgd` has a momentum of 0.9."""
    learning_rate: PositiveFloat | None = None
    """The highest rate of the schedule."""
    weight_decay: NonNegativeFloat | None = None
    """As PyTorch's optimiser of that name takes it."""
    schedule: recipes.Schedule | None = None
    """`plateau` cuts the rate to a tenth after ten validations without a better loss."""
    loss: Annotated[list[recipes.LossTerm], ONE_OR_MANY, Field(min_length=1)] | None = None
    """Terms to add up. `dice` pools a batch's pixels, and `case_dice` is a mean over its cases."""
    balance: recipes.Balance | None = None
    """Whether rarer classes weigh more in the loss, or their cases are repeated."""
    augment: Annotated[Augmentation, BeforeValidator(_none_as_no_change, Any)] | None = None
    """Random changes to lay over the recipe's, such as `{rotate: 5, flip: []}`, or `none`."""
    patch: Size | None = None
    """For segmentation, the size of the random parts that are learnt from."""
    keep: recipes.Keep | None = None
    """The epoch to keep: that with the best validation loss or score, or the last."""
    keep_after: recipes.Share | None = None
    """The share of the epochs, from the start, of which none is kept."""
    validate_every: PositiveInt | None = None
    """Epochs between validations. The last epoch always has one."""
    validation_share: Annotated[float, Field(gt=0, le=0.5)] | None = None
    """The share of training cases on which the epoch is chosen, if no official set is."""
    mixed_precision: bool | None = None
    """Train in 16 bits where the device has them. By default on a GPU, and in tuned recipes."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """The numbers of inference. `bfloat16` is faster, and can flip a close decision."""
    mirror: bool | None = None
    """Whether inference averages over the mirror images that `augment` flips to."""
    compile: bool = False
    """Use `torch.compile`, which needs a C++ compiler and pays only in long jobs."""
    threads: PositiveInt | None = None
    """CPU threads, by default 2, or 1 for the small networks. `--cores` does not change them."""

    def runs(self) -> Mapping[str, BaseMethod]:
        if len(self.seeds) < 2:
            return {"": self}
        return {str(seed): self.model_copy(update={"seeds": [seed]}) for seed in self.seeds}

    @property
    def needs_inputs(self) -> bool:
        return True

    @property
    def competes(self) -> bool:
        return super().competes and self.trained_on != "these_cases"

    @property
    def is_trained(self) -> bool:
        """Whether all of it was trained elsewhere."""
        return self.weights not in (None, "none")

    @property
    def cpu_threads(self) -> int:
        return self.threads or (1 if self.baseline in _SMALL else 2)

    @property
    def memory_mb(self) -> int:
        """What a job of inference asks a cluster for. Training asks for twice as much."""
        return 4000 if self.baseline in _SMALL else 8000

    def design(self, setting: Setting) -> Architecture:
        """The network to build. A tuned recipe fills in widths that the config leaves open."""
        given = self.model_dump(include=set(Architecture.model_fields), exclude_none=True)
        family = self._family(setting)
        is_tuned = self.recipe == "tuned" or family in ("unet3d", "unetplusplus3d")
        tuned = recipes.TUNED_DESIGNS.get(family, {}) if is_tuned else {}
        if family == "decoder" and (self.width or self.depth or self.decoder):
            tuned = {}  # each of the three limits the others
        return Architecture.model_validate(tuned | given)

    def working_size(self, setting: Setting) -> list[int]:
        if self.size:
            return sides(self.size, setting.benchmark.modality)
        size = setting.benchmark.size
        if longest := self._base(setting).longest_side:
            return [max(side * longest // max(*size, longest), 1) for side in size]
        while self.baseline in _SMALL and math.prod(size) > _MOST_POSITIONS[len(size)]:
            size = [max(side // 2, 1) for side in size]
        return size

    def full_recipe(self, setting: Setting) -> Recipe:
        """The recipe with the config's changes."""
        base = self._base(setting)
        frozen = self.frozen
        if frozen is None:
            frozen = self.baseline == "flair" and not (self.probe_epochs or self.recipe == "tuned")
        return self._changed(self._frozen(base, setting) if frozen else base)

    def phases(self, setting: Setting) -> list[Recipe]:
        """What the training loop runs, one after the other."""
        recipe = self.full_recipe(setting)
        probes = []
        if self.probe_epochs:
            probes = [replace(self._frozen(recipe, setting), epochs=self.probe_epochs)]
        return probes if self.is_trained and not self.epochs else [*probes, recipe]

    def _family(self, setting: Setting) -> str:
        return self.family(setting.task.kind, len(setting.benchmark.size))

    def _base(self, setting: Setting) -> Recipe:
        kind, axes = setting.task.kind, len(setting.benchmark.size)
        family = self._family(setting)
        if self.recipe == "tuned":
            recipe = recipes.tuned_recipe(kind, axes)
        else:
            recipe = recipes.usual_recipe(family, self.baseline, setting.task_name, kind, axes)
        if kind != "measurement":
            return recipe
        # These change a length in the picture, and not its target.
        rigid = recipe.augment.model_copy(update={"scale": 0, "stretch": 0, "perspective": 0})
        return replace(recipe, augment=rigid)

    def _frozen(self, recipe: Recipe, setting: Setting) -> Recipe:
        """A decoder learns by the same recipe. A head alone needs a far higher rate."""
        if setting.task.kind == "segmentation":
            return replace(recipe, frozen=True)
        return replace(recipes.PROBE, mixed_precision=self.mixed_precision)

    def _changes(self) -> dict[str, Any]:
        keys = {field.name for field in fields(Recipe)}
        return self.model_dump(include=keys, exclude_none=True, exclude_unset=True)

    def _changed(self, recipe: Recipe) -> Recipe:
        changes = self._changes()
        changes["augment"] = recipe.augment.model_copy(update=changes.get("augment"))
        changes |= {key: tuple(changes[key]) for key in ("loss", "patch") if key in changes}
        return replace(recipe, **changes)

    def check(self, setting: Setting) -> None:
        self.check_architecture(setting)
        for size in (self.size, self.patch):
            sides(size or [1], setting.benchmark.modality)
        self._check_origin(setting)
        self._check_recipe(setting)

    def _check_origin(self, setting: Setting) -> None:
        if self.trained_on == "other_folds" and setting.benchmark.evaluation == "cross_validation":
            raise ValueError(
                "one file of weights serves every fold here, so 'trained_on' cannot be "
                "other_folds. State these_cases, or hand in each fold's answers as 'predictions'."
            )
        if self.trained_on and not (self.is_trained or self.encoder_weights):
            raise ValueError("'trained_on' is for a network that brings its own weights")
        brings_weights = self.is_trained or self.start not in ("published", "none")
        if brings_weights and not self.trained_on and setting.benchmark.evaluation != "test_set":
            raise ValueError(
                "there is no official test set, so these weights may come from the cases that "
                "are scored. State 'trained_on', such as other_data or these_cases."
            )
        idle = set(self._changes()) - {"mirror", "augment"}
        if self.is_trained and not self.epochs and idle:
            raise ValueError(f"'{min(idle)}' needs 'epochs', or 'weights' are run as they are")

    def _check_recipe(self, setting: Setting) -> None:
        kind, recipe = setting.task.kind, self.full_recipe(setting)
        family = self._family(setting)
        if self.recipe == "paper" and family in (*_WITHOUT_ENCODER, "own"):
            raise ValueError("no paper gives a recipe for this network, so leave out 'recipe'")
        if (self.frozen or self.probe_epochs) and family in _WITHOUT_ENCODER:
            raise ValueError(f"'{self.baseline}' has no encoder to freeze")
        if self.frozen and self.probe_epochs:
            raise ValueError("after 'probe_epochs' the encoder learns too, so leave out 'frozen'")
        if kind == "measurement" and (self.loss or self.balance):
            raise ValueError("a measurement has no classes, so leave out 'loss' and 'balance'")
        needs_masks = self.patch or recipe.augment.splice or "case_dice" in recipe.loss
        if needs_masks and kind != "segmentation":
            raise ValueError("'patch', 'splice' and 'case_dice' are for segmentation")
        if "depth" in recipe.augment.flip and len(setting.benchmark.size) == 2:
            raise ValueError("pictures have no 'depth' to flip")
        if self.mirror and not recipe.augment.flip:
            raise ValueError("'mirror' needs directions, as in 'augment: {flip: horizontal}'")
