"""Whether a run uses a GPU, settled without torch, and how its jobs share it."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from medpodium.config.run import Device
from medpodium.io.folders import whole_file

# A cluster's nodes read the Snakefile again, and must agree with the machine that planned the run.
_CHOICE = Path(".snakemake/device")


def choose_device(asked: Device, is_planner: bool) -> Literal["cpu", "cuda"]:
    if asked != "auto":
        return asked
    if is_planner or not _CHOICE.exists():
        with whole_file(_CHOICE) as draft:
            draft.write_text("cuda" if _has_gpu() else "cpu")
    return "cuda" if _CHOICE.read_text() == "cuda" else "cpu"


def _has_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listing.stdout.startswith(b"GPU ")


def take_turns(workflow: Any) -> None:
    """Local jobs all use the first GPU, so one runs at a time unless `--resources` says more.

    The limit is not on `gpu` itself, since it is not yet known whether jobs go to a cluster.
    """
    if not {"gpu", "local_gpu"} & set(workflow.global_resources):
        workflow.register_resource("local_gpu", 1)


def local_gpu(workflow: Any, device: str) -> Callable[[object], int]:
    """A job's share of that limit. Snakemake asks for it once the executor is chosen."""
    return lambda wildcards: int(device == "cuda" and workflow.local_exec)
