"""Training a network on one fold, and running the folds' networks on the cases held out."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from medpodium.audit.folds import deal, strata_of
from medpodium.config.base import Settings
from medpodium.config.definition import Modality, sides
from medpodium.config.networks import Network
from medpodium.config.tasks import Segmentation, Task
from medpodium.data.table import scored_cases, training_cases
from medpodium.io.digests import digest_of
from medpodium.io.errors import InputError
from medpodium.io.folders import whole_file
from medpodium.models.answers import save_table
from medpodium.models.networks.build import Shape, build_network
from medpodium.models.objectives import Objective, objective_for
from medpodium.models.samples import Samples, as_tensor, load_input, with_inputs
from medpodium.models.training import fit

_VALIDATION_SHARE = 0.15
_MOST_POSITIONS = {2: 128**2, 3: 64**3}


class Trainee(Settings):
    """A network, with the task and the inputs that it is for."""

    recipe: Network
    task: Task
    modality: Modality
    input_size: list[int]
    data: Path
    index: Path  # of the model inputs, in their folder

    @property
    def size(self) -> list[int]:
        if self.recipe.size:
            return sides(self.recipe.size, self.modality)
        size = list(self.input_size)
        while np.prod(size) > _MOST_POSITIONS[len(size)]:
            size = [max(side // 2, 1) for side in size]
        return size

    def build(self) -> "Model":
        torch.set_num_threads(self.recipe.threads)
        objective = objective_for(self.task, self.data)
        channels = 3 if self.modality in ("photo", "fundus") else 1
        shape = Shape(self.size, channels, objective.outputs, self.task.kind)
        return Model(build_network(self.recipe, shape), objective)


class Model(nn.Module):
    """All that a weights file holds."""

    def __init__(self, network: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.network, self.objective = network, objective


def split_for_training(
    cases: pd.DataFrame, fold: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Cases to learn from, and to choose the epoch on: the official ones, or some patients."""
    known = training_cases(cases, fold)
    is_validation = known["split"] == "val"
    if len(known) and not is_validation.any():
        shares = [1 - _VALIDATION_SHARE, _VALIDATION_SHARE]
        is_validation = deal(known["group"], strata_of(known), shares, seed) == 1
    return known[~is_validation], known[is_validation]


def train_fold(
    trainee: Trainee, cases: pd.DataFrame, fold: int, seed: int, code: str, weights: Path
) -> pd.DataFrame:
    """Write the fold's weights, and give the cases behind them with their `role`.

    Snakemake reruns this after any change above it. So the weights are also kept under a digest
    of all that training read, and come straight from there if none of that has changed.
    """
    training, validation = split_for_training(with_inputs(cases, trainee.index), fold, seed)
    if training.empty:
        raise InputError(f"No training case with a readable image is left for fold {fold}.")
    read = pd.concat([training.assign(role="train"), validation.assign(role="val")])
    columns = ["role", "input", *read.filter(regex="^truth")]
    settings = [trainee.recipe.settings, trainee.task.outline(), trainee.size, fold, seed, code]
    key = digest_of(settings, read[columns].to_numpy().tolist())
    kept = weights.parent / "checkpoints" / f"{fold}-{key}.safetensors"
    if kept.exists():
        print("The cases, settings and code are as before, so the earlier weights are kept.")
    else:
        model = _train(trainee, training, validation, np.random.default_rng([seed, fold]))
        for outdated in kept.parent.glob(f"{fold}-*.safetensors"):
            outdated.unlink()
        with whole_file(kept) as draft:
            save_file(model.state_dict(), draft)
    with whole_file(weights) as draft:
        shutil.copyfile(kept, draft)
    return read[["case", "group", "role"]]


def _train(
    trainee: Trainee, training: pd.DataFrame, validation: pd.DataFrame, rng: np.random.Generator
) -> nn.Module:
    print(f"Training on {len(training):,} cases, validating on {len(validation):,}.", flush=True)
    torch.manual_seed(int(rng.integers(2**32)))
    model = trainee.build()

    def samples(cases: pd.DataFrame) -> Samples:
        return Samples(cases, trainee.index.parent, model.objective, trainee.size)

    learnt, held_out = samples(training), samples(validation) if len(validation) else None
    model.objective.adapt(learnt.targets)
    fit(model.network, model.objective, learnt, held_out, trainee.recipe, rng)
    return model


@torch.no_grad()
def predict_folds(
    trainee: Trainee, cases: pd.DataFrame, weights: Sequence[Path], folder: Path
) -> None:
    """Answer each scored case with the network that never saw it, into `folder`."""
    cases = with_inputs(cases, trainee.index)
    model = trainee.build().eval()
    folder.mkdir(parents=True, exist_ok=True)
    rows = {}
    for fold, path in enumerate(weights):
        model.load_state_dict(load_file(path))
        # One case at a time, so that no answer depends on its neighbours in a batch.
        for case in scored_cases(cases, fold).to_dict("records"):
            values, window = load_input(trainee.index.parent / case["input"], trainee.size)
            output = model.network(as_tensor(values[None]))[0]
            rows[case["case"]] = model.objective.answer(output, case, window, folder)
    if not isinstance(trainee.task, Segmentation):
        save_table(folder, pd.DataFrame.from_dict(rows, orient="index"))
