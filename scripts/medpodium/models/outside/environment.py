"""The environment variables of a method's process.

Snakemake activates one conda environment for a job, and a method may have another. So a small job
in that one notes what activating it set. That job imports this file under Python 3.7 or later.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping

# These may lead to the data or the results, or let a method download the truth.
_TELLING = re.compile(r"_|(OLD)?PWD|(SNAKEMAKE|KAGGLE|SYNAPSE)_.*|SLURM_SUBMIT_DIR")
_THREADS = [f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
_THREADS += ["VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"]


def activated(usual: Collection[str]) -> dict[str, str]:
    """What the active environment added to the `usual` variables, or changed in them."""
    prefix = os.environ.get("CONDA_PREFIX")
    return {
        name: value
        for name, value in os.environ.items()
        if name not in usual or (prefix and prefix in value)
    }


def method_variables(
    usual: Collection[str], path: str, own: Mapping[str, str], threads: int
) -> dict[str, str]:
    """The user's variables and `path`, as before the job's environment, under the method's own."""
    variables = {name: value for name, value in os.environ.items() if name in usual}
    variables.pop("CONDA_PREFIX", None)  # the job's
    variables.update({"PATH": path, **own})
    if own:  # or else packages from elsewhere would come before the environment's
        variables.pop("PYTHONPATH", None)
        variables["PYTHONNOUSERSITE"] = "1"
    variables.update(
        dict.fromkeys(_THREADS, str(threads)), PYTHONUNBUFFERED="1", PYTHONHASHSEED="0"
    )
    return {name: value for name, value in variables.items() if not _TELLING.fullmatch(name)}
