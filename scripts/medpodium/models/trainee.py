"""A network with the task and the inputs that it is for, as training and inference both need it."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import torch
from torch import nn

from medpodium.config.architectures import Architecture
from medpodium.config.base import Settings
from medpodium.config.definition import Modality
from medpodium.config.tasks import Task
from medpodium.io.digests import digest_of
from medpodium.io.tables import load_table
from medpodium.models.devices import use_channels_last
from medpodium.models.networks.build import build_network
from medpodium.models.networks.parts import Shape
from medpodium.models.objectives import Objective, objective_for


class Model(nn.Module):
    """All that a weights file holds."""

    def __init__(self, network: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.network, self.objective = network, objective


class Trainee(Settings):
    design: Architecture
    origin: list[str]  # stands for the design's keys that may hold paths, by names and digests
    task: Task
    modality: Modality
    size: list[int]
    device: Literal["cpu", "cuda"]
    threads: int
    compile: bool
    data: Path
    index: Path  # of the model inputs, in their folder

    @classmethod
    def located(
        cls, params: dict[str, Any], sources: dict[str, str | None], data: Path, index: Path
    ) -> Self:
        """From a job's `params`, and the paths that they may not hold."""
        paths = {"design": params["design"] | sources, "data": data, "index": index}
        return cls.model_validate(params | paths)

    @cached_property
    def channels(self) -> int:
        """The index of the inputs has their number, where each channel is a file."""
        if self.index.is_file() and len(given := load_table(self.index).get("channels", [])):
            return int(given[0])
        return 3 if self.modality in ("photo", "fundus") else 1

    @property
    def turning_axes(self) -> int:
        """A clip's first axis is time, which no rotation may mix with the others."""
        return 3 if self.modality == "volume" else 2

    @property
    def digest(self) -> str:
        """Of all but paths, so that a moved folder keeps its checkpoints."""
        design = self.design.model_dump(exclude={"baseline", "weights", "encoder_weights"})
        rest = self.model_dump(exclude={"design", "task", "data", "index"})
        return digest_of(design, self.task.outline(), rest)

    def build(self) -> Model:
        """With a random start, on the CPU."""
        objective = objective_for(self.task, self.data)
        shape = Shape(self.size, self.channels, objective.outputs, self.task.kind)
        return Model(build_network(self.design, shape), objective)

    def make_ready(self, model: Model, device: torch.device) -> None:
        model.to(device)
        if not self.design.is_own:  # whose code may `view` a map, which needs the plain layout
            use_channels_last(model)
        if self.compile:
            model.network.compile()
