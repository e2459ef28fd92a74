"""A network that the pipeline trains."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from medpodium.config.architectures import Architecture
from medpodium.config.base import ONE_OR_MANY, Seed
from medpodium.config.definition import Size, sides
from medpodium.config.method import BaseMethod, Setting


class Network(Architecture, BaseMethod):
    """A network that the pipeline trains from scratch."""

    ANSWERS = "predictions"

    seeds: Annotated[list[Seed], ONE_OR_MANY, Field(max_length=100)] = []
    """One run for each, shown as one row. By default one run, with the config's `seed`."""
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

    def runs(self) -> Mapping[str, BaseMethod]:
        if len(self.seeds) < 2:
            return {"": self}
        return {str(seed): self.model_copy(update={"seeds": [seed]}) for seed in self.seeds}

    @property
    def needs_inputs(self) -> bool:
        return True

    def check(self, setting: Setting) -> None:
        self.check_architecture(setting)
        sides(self.size or [1], setting.benchmark.modality)
