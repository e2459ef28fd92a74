"""For what share of its time a network in training waits for data.

    make speed SPEED="training.py [--device cuda] [--threads 2] [--steps 8]"

Inputs are noise of the benchmarks' real sizes. They are read from their files at every step, as
those of a data set too large to copy are, though here from the system's cache. The first batch
can only be waited for, so short runs overstate the share.
"""

import argparse
import contextlib
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from lines import Line, show

from medpodium.config import recipes
from medpodium.models.devices import open_device
from medpodium.models.samples import Samples, load_input
from medpodium.models.trainee import Trainee
from medpodium.models.training import Loop
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window

CLASSES = {"kind": "classification", "classes": ["no", "yes"]}
MASKS = {"kind": "segmentation", "labels": {1: "finding"}}
# The lightest networks of each benchmark, since they leave the least time for reading.
RUNS = {
    "ERDES unetplusplus": (
        {"baseline": "unetplusplus"},
        replace(recipes.ERDES, batch_size=1, mixed_precision=True),
        (CLASSES, "ultrasound", [96, 128, 128]),
    ),
    "QaTa unet, tuned": (
        {"baseline": "unet", "encoder": "resnet18", **recipes.TUNED_DESIGNS["decoder"]},
        recipes.TUNED_MASKS,
        (MASKS, "xray", [224, 224]),
    ),
    "HRDC resnet34": (
        {"baseline": "resnet34"},
        replace(recipes.HRDC_RESNET, batch_size=2, mixed_precision=True),
        (CLASSES, "fundus", [512, 512]),
    ),
    "FeTA unet3d": (
        {"baseline": "unet3d", **recipes.TUNED_DESIGNS["unet3d"]},
        recipes.TUNED_VOLUMES,
        (MASKS, "volume", [128, 128, 128]),
    ),
}


def noise(trainee: Trainee, stored: list[int], count: int) -> Samples:
    rng = np.random.default_rng(0)
    paths = [trainee.data / f"{row}.bin" for row in range(count)]
    for path in paths:
        values = rng.random((trainee.channels, *stored), np.float32)
        values = values if len(stored) == 3 else (values * 255).astype(np.uint8)
        Prepared(values, Crop.whole(Window.whole(stored))).save(path)
    shape = trainee.size if trainee.task.kind == "segmentation" else []
    targets = rng.integers(0, 2, (count, *shape), np.uint8)
    return Samples(lambda row: load_input(paths[row], trainee.size)[0], targets)


def measure(name: str, options: argparse.Namespace, folder: Path) -> Line:
    design, recipe, (task, modality, stored) = RUNS[name]
    trainee = Trainee(
        design=design,
        origin=[],
        task=task,
        modality=modality,
        size=[min(side, recipe.longest_side or side) for side in stored],
        device=options.device,
        threads=options.threads,
        compile=False,
        data=folder,
        index=folder,
    )
    device, model = open_device(options.device, options.threads), trainee.build()
    trainee.make_ready(model, device)
    samples, recipe = (
        noise(trainee, stored, recipe.batch_size),
        replace(recipe, epochs=options.steps),
    )
    axes = trainee.turning_axes
    loop = Loop(model.network, None, model.objective, samples, None, recipe, axes, device, [0])
    began = time.perf_counter()
    with contextlib.redirect_stdout(None):
        loop.run(folder / "resume.pt")
    step = (time.perf_counter() - began) / options.steps
    return Line(name, f"{step:.2f} s a step", 100 * loop.fetcher.share_waited, at_most=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--steps", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lines = (measure(name, options, Path(tempfile.mkdtemp(dir=scratch))) for name in RUNS)
        show("Training: percent of the time spent waiting for data", lines)


if __name__ == "__main__":
    main()
