"""The least that a stage could take: starting Python, and reading its inputs with a plain library.

Each floor is in seconds of one core. It is timed on a sample of the files, and scaled up.
"""

import sys
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import av
import cv2
import SimpleITK as sitk
import torch
from lines import BIN, ROOT, Usage, timed, watched
from torch import nn

from medpodium.io.volumes import is_volume

_SAMPLE_SECONDS = 1.5
_EMPTY = """
rule all:
    output: touch("done")
    conda: "{root}/envs/tables.yaml"
    shell: "true"
"""


@cache
def start(modules: str) -> float:
    return min(watched(sys.executable, "-c", f"import {modules}").processor for _ in range(2))


@cache
def empty_workflow() -> Usage:
    """A run of one rule with a conda environment, which finds nothing to do."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text(_EMPTY.format(root=ROOT))
        options = ["--cores", 2, "--workflow-profile", ROOT / "profiles/default"]
        return min(watched(BIN / "snakemake", *options, cwd=folder) for _ in range(3))


def scaled(work: Callable[[Path], object], paths: Sequence[Path]) -> float:
    """The time that `work` would take on all the paths."""
    one, _ = timed(lambda: work(paths[0]), 2)
    sample = paths[:: int(len(paths) * one / _SAMPLE_SECONDS) + 1]
    return timed(lambda: deque(map(work, sample), 0))[0] * len(paths) / len(sample)


def _decode(path: Path) -> None:
    if is_volume(path):
        sitk.ReadImage(path)
    elif path.suffix == ".mp4":
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            deque(container.decode(video=0), 0)
    elif path.suffix == ".csv":
        path.read_text().split(",")
    else:
        cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def reading(paths: Sequence[Path]) -> float:
    return scaled(Path.read_bytes, paths)


def decoding(*kinds: Sequence[Path]) -> float:
    """One job that decodes some lists of files."""
    return start("numpy, pandas, cv2") + sum(scaled(_decode, paths) for paths in kinds if paths)


@torch.inference_mode()
def running(network: nn.Module, shape: Sequence[int], inputs: Sequence[Path]) -> float:
    """One job that reads each input's bytes, and runs the network on one case at a time."""
    torch.set_num_threads(1)
    case = torch.rand(1, *shape)
    network.eval()
    return start("pandas, torch") + scaled(lambda path: (path.read_bytes(), network(case)), inputs)
