"""Training a network on one fold."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from medpodium.audit.folds import deal, strata_of
from medpodium.config.base import Settings
from medpodium.config.recipes import Augmentation, Recipe
from medpodium.config.tasks import AnyTask
from medpodium.data.table import training_cases
from medpodium.io.digests import digest_file, digest_of
from medpodium.io.errors import InputError
from medpodium.io.folders import whole_file
from medpodium.io.tables import write_table
from medpodium.models.devices import forward, open_device, training_type
from medpodium.models.networks.build import encoder_of, load_start, start_file
from medpodium.models.networks.parts import Classifier
from medpodium.models.samples import Fetcher, Samples, read_samples, with_inputs
from medpodium.models.trainee import Model, Trainee
from medpodium.models.training import CURVE, Epoch, Loop, seed_torch
from medpodium.models.weights import save_weights, take_as_trained


class Course(Settings):
    """The training that a network gets. One that is run as it comes has no phases."""

    task_name: str
    phases: list[Recipe]
    seed: int


def split_for_training(
    cases: pd.DataFrame, fold: int, share: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Cases to learn from, and to choose the epoch on: the official ones, or some patients."""
    known = training_cases(cases, fold)
    is_validation = known["split"] == "val"
    if len(known) and not is_validation.any():
        is_validation = deal(known["group"], strata_of(known), [1 - share, share], seed) == 1
    return known[~is_validation], known[is_validation]


def train_fold(
    trainee: Trainee, course: Course, cases: pd.DataFrame, fold: int, code: str, weights: Path
) -> pd.DataFrame:
    """Write the fold's weights and learning curve, and give the cases read with their `role`.

    Snakemake reruns this after any change above it. So the work is kept under a digest of all that
    training reads: a broken job resumes from there, and a finished one returns at once.
    """
    cases = with_inputs(cases if course.phases else cases[:0], trainee.index)
    # One split serves all phases, or the last would be validated on what the first has learnt.
    share = course.phases[-1].validation_share if course.phases else 0
    training, validation = split_for_training(cases, fold, share, course.seed)
    if course.phases and training.empty:
        raise InputError(f"No training case with a readable image is left for fold {fold}.")
    read = pd.concat([training.assign(role="train"), validation.assign(role="val")])
    start = start_file(trainee.design, course.task_name, trainee.channels)
    key = digest_of(
        [trainee.digest, course.model_dump(mode="json"), fold, code, start and digest_file(start)],
        read[["role", "input", *read.filter(regex="^truth")]].to_numpy().tolist(),
    )
    kept = weights.parent / "checkpoints" / str(fold) / key
    if (kept / "curve.csv").exists():
        print("The cases, settings and code are as before, so the earlier weights are kept.")
    else:
        model, curve = _train(trainee, course, start, [training, validation], fold, kept)
        _keep(model, trainee.task, curve, kept)
    copies = {"weights.safetensors": weights, "curve.csv": weights.with_suffix(".curve.csv")}
    for name, output in copies.items():
        with whole_file(output) as draft:
            shutil.copyfile(kept / name, draft)
    return read[["case", "group", "role"]]


def _keep(model: Model, task: AnyTask, curve: list[Epoch], folder: Path) -> None:
    """The curve comes last, and marks the work as done. All other work on the fold then goes."""
    save_weights(model, task, folder / "weights.safetensors")
    write_table(pd.DataFrame(curve, columns=CURVE), folder / "curve.csv")
    for outdated in [*folder.glob("resume"), *(set(folder.parent.iterdir()) - {folder})]:
        shutil.rmtree(outdated)


def _train(
    trainee: Trainee,
    course: Course,
    start: Path | None,
    sides: Sequence[pd.DataFrame],
    fold: int,
    folder: Path,
) -> tuple[Model, list[Epoch]]:
    device = open_device(trainee.device if course.phases else "cpu", trainee.threads)
    seed_torch(np.random.default_rng([course.seed, fold]), device)
    model = trainee.build()
    if start:
        load_start(model.network, trainee.design, start)
    if start and not course.phases:
        print("The weights are used as they are.")
        take_as_trained(model, trainee.task, start)
        return model, []
    print(f"Training on {len(sides[0]):,} cases, validating on {len(sides[1]):,}.", flush=True)
    trainee.make_ready(model, device)
    samples = [
        read_samples(cases, trainee.index.parent, model.objective, trainee.size)
        for cases in sides
        if len(cases)
    ]
    curve: list[Epoch] = []
    for number, recipe in enumerate(course.phases):
        print(*(f"{key} {value}" for key, value in asdict(recipe).items()), sep=", ", flush=True)
        loop = _loop(trainee, model, samples, recipe, device, [course.seed, fold, number])
        epochs = loop.run(folder / "resume" / f"{number}.pt")
        later = [epoch | {"epoch": len(curve) + epoch["epoch"]} for epoch in epochs]
        curve = [epoch | {"kept": False} for epoch in curve] + later
    return model, curve


def _loop(
    trainee: Trainee,
    model: Model,
    samples: Sequence[Samples],
    recipe: Recipe,
    device: torch.device,
    seed: list[int],
) -> Loop:
    network, frozen = model.network, encoder_of(model.network) if recipe.frozen else None
    if recipe.frozen and frozen is None:
        raise InputError("This network has no attribute 'encoder', so nothing can be frozen.")
    if recipe.frozen and recipe.augment == Augmentation() and isinstance(network, Classifier):
        samples = [_features(network, each, recipe, device) for each in samples]
        network, frozen, recipe = network.head, None, replace(recipe, mixed_precision=False)
    validation, axes = samples[1] if len(samples) > 1 else None, trainee.turning_axes
    return Loop(
        network, frozen, model.objective, samples[0], validation, recipe, axes, device, seed
    )


@torch.no_grad()
def _features(
    network: Classifier, samples: Samples, recipe: Recipe, device: torch.device
) -> Samples:
    """A frozen encoder gives the same for the same input, so it sees each case only once."""
    network.eval()
    numbers = training_type(device, recipe.mixed_precision)
    rows = np.arange(len(samples))[:, None]  # singly, since a head's batches may be too large
    batches = Fetcher(device).ahead(lambda row: samples.batch(row, device), rows)
    features = [forward(network.features, inputs, numbers).cpu().numpy() for inputs, _ in batches]
    return Samples(np.concatenate(features).__getitem__, samples.targets)
