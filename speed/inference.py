"""From MP4 files to probabilities with ERDES's `unet3d`, against the published recipe.

    make speed SPEED="inference.py [CLIP ...] [--size 96 128 128] [--device cuda]"

The published recipe turns every frame into floats, resizes the whole clip, and runs eager PyTorch.
Our side is the pipeline's own two stages, with their files on disk and the loading of the weights.
Both have the same random weights. With no clips given, it takes one of the real samples.
"""

import argparse
import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
import pandas as pd
import torch
from lines import SAMPLES, Line, show, timed
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

from medpodium.config.method import BASELINE_TABLE
from medpodium.io.tables import load_table
from medpodium.models.devices import open_device, training_type
from medpodium.models.inference import Inference, predict_folds
from medpodium.models.trainee import Trainee
from medpodium.preprocess.stage import prepare_cases

PUBLISHED_BATCH = 4


def published_input(path: Path, size: Sequence[int]) -> torch.Tensor:
    with av.open(path) as container:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    grey = torch.from_numpy(frames).float().mean(-1)
    rows, columns = (max(grey.shape[1:]) - side for side in grey.shape[1:])
    square = functional.pad(grey, [columns // 2, -(-columns // 2), rows // 2, -(-rows // 2)])
    return functional.interpolate(square[None, None], size, mode="trilinear")[0] / 255


@torch.no_grad()
def published(network: nn.Module, clips: Sequence[Path], trainee: Trainee) -> np.ndarray:
    chances = []
    for first in range(0, len(clips), PUBLISHED_BATCH):
        batch = [published_input(clip, trainee.size) for clip in clips[first:][:PUBLISHED_BATCH]]
        chances += network(torch.stack(batch).to(trainee.device)).softmax(1)[:, 1].tolist()
    return np.array(chances)


def ours(weights: Path, clips: Sequence[Path], trainee: Trainee, precision: str) -> np.ndarray:
    names = [f"{number:06}" for number in range(len(clips))]
    cases = pd.DataFrame({"case": names, "image_digest": names, "image": map(str, clips)})
    cases = cases.assign(split="test", fold="")
    with tempfile.TemporaryDirectory() as scratch:
        index, folder = Path(scratch, "inputs/index.csv"), Path(scratch, "predictions")
        prepare_cases(cases, Path(), index, "ultrasound", trainee.size, "", trainee.threads)
        trainee = trainee.model_copy(update={"index": index})
        with contextlib.redirect_stdout(None):
            predict_folds(trainee, Inference(precision=precision), cases, [weights], "", folder)
        return load_table(folder / BASELINE_TABLE, ["probability"])["probability"].to_numpy()


def clock_for(trainee: Trainee) -> Callable[[], float]:
    """On one core the processor's clock, which other jobs do not disturb."""
    on_one_core = trainee.device == "cpu" and trainee.threads == 1
    return time.process_time if on_one_core else time.perf_counter


def race(
    network: nn.Module, weights: Path, clips: Sequence[Path], trainee: Trainee
) -> Iterator[Line]:
    on_cpu, clock = trainee.device == "cpu", clock_for(trainee)
    theirs, expected = timed(partial(published, network, clips, trainee), clock=clock)
    targets = {"float32": 1.2 if on_cpu else 5}
    if training_type(torch.device(trainee.device), mixed=True) == torch.bfloat16:
        targets["bfloat16"] = 2 if on_cpu else 5
    for precision, target in targets.items():
        seconds, chances = timed(partial(ours, weights, clips, trainee, precision), clock=clock)
        work = f"{precision}; probabilities within {np.abs(chances - expected).max():.0e}"
        figures = f"{seconds / len(clips):.2f} s against {theirs / len(clips):.2f} s a clip"
        yield Line(work, figures, theirs / seconds, at_least=target)
    if "bfloat16" not in targets:
        yield Line("bfloat16", "not timed, since this processor lacks it")


@torch.no_grad()
def race_alone(network: nn.Module, trainee: Trainee) -> Line:
    """Both sides bring their answers to the CPU, so the clock also waits for a GPU."""
    device = open_device(trainee.device, trainee.threads)
    trainee.make_ready(model := trainee.build().eval(), device)
    on_cpu, clock = device.type == "cpu", clock_for(trainee)
    batch = torch.rand(1 if on_cpu else PUBLISHED_BATCH, 1, *trainee.size, device=device)
    repeats = 2 if on_cpu else 20  # the first pays for compiling
    theirs, _ = timed(lambda: network(batch).cpu(), repeats, clock)
    seconds, _ = timed(
        lambda: [Inference().logits(model.network, clip) for clip in batch], repeats, clock
    )
    figures = f"{seconds / len(batch):.4f} s against {theirs / len(batch):.4f} s a clip"
    return Line("the network alone", figures, theirs / seconds, at_least=None if on_cpu else 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clips", type=Path, nargs="*")
    parser.add_argument("--size", type=int, nargs=3, default=[96, 128, 128])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=2, help="how often each clip is run")
    parser.add_argument("--compile", action="store_true", help="on our side")
    options = parser.parse_args()
    trainee = Trainee(
        design={"baseline": "unet3d"},
        origin=[],
        task={"kind": "classification", "classes": ["normal", "rd"]},
        modality="ultrasound",
        data=Path(),
        index=Path(),
        **{key: getattr(options, key) for key in ("size", "device", "threads", "compile")},
    )
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    model = trainee.build().eval()
    with tempfile.TemporaryDirectory() as scratch:
        clips = (options.clips or [SAMPLES / "ultrasound/panel0.mp4"]) * options.repeats
        save_file(model.state_dict(), weights := Path(scratch, "weights.safetensors"))
        network = model.network.to(options.device)
        with torch.no_grad():  # so that neither side pays for starting the libraries
            network(torch.zeros(1, 1, 16, 32, 32, device=options.device))
        show(
            "ERDES's unet3d, from MP4 files to probabilities",
            [*race(network, weights, clips, trainee), race_alone(network, trainee)],
        )


if __name__ == "__main__":
    main()
