"""`medpodium run` and `fetch`: the workflow, from any folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

from typer import Context, Exit

from medpodium.cli.terminal import plain_errors
from medpodium.io.errors import InputError
from medpodium.workflow.conda import install_conda
from medpodium.workflow.root import ROOT

_SNAKEMAKE = [sys.executable, "-m", "snakemake"]
# With any of these, the account of each job is left as Snakemake gives it.
_DETAILED = re.compile(r"-[npq]|--(dry-?run|quiet|verbose)")
# Any of these says how much may run at once, so that `--cores all` is not added.
_LIMITS = re.compile(r"-[cj]|--(cores|jobs|profile)")


def run(context: Context) -> None:
    """Run the workflow. Takes Snakemake's arguments; with no --configfile, runs the demo.

    For example: medpodium run --configfile my.yaml --cores 4

    Also -n for a dry run, --directory DIR, --profile profiles/slurm, and --unlock after a crash.
    """
    with plain_errors():
        install_conda()
        os.execv(sys.executable, [*_SNAKEMAKE, *snakemake_arguments(context.args)])


def fetch(context: Context) -> None:
    """Get a run's environments, data and weights beforehand.

    It then needs no network. Takes the run's own --configfile and --directory.
    """
    with plain_errors():
        install_conda()
        for step in ("--conda-create-envs-only", "fetch"):
            arguments = snakemake_arguments([step, *context.args])
            if failure := subprocess.run([*_SNAKEMAKE, *arguments]).returncode:
                raise Exit(failure)


def snakemake_arguments(given: list[str]) -> list[str]:
    """`--profile profiles/slurm` means the shipped one, unless the folder has its own."""
    _require_named_config(given)
    given = [part for word in given for part in re.split(r"(?<=^--profile)=", word)]
    arguments = [
        _profile(word) if before == "--profile" else word
        for before, word in zip(["", *given], given, strict=False)
    ]
    cores = [] if any(map(_LIMITS.match, given)) else ["--cores", "all"]
    quiet = [] if any(map(_DETAILED.match, given)) else ["--quiet", "rules"]
    return [*cores, *quiet, "--snakefile", str(ROOT / "Snakefile"), *arguments]


def _require_named_config(given: list[str]) -> None:
    """Or else the demo would run, into the results of the folder's own config."""
    if any(word.startswith(("--configfile", "--directory", "-d")) for word in given):
        return
    own = ["my.yaml"] * Path("my.yaml").exists()
    for config in [word for word in given if word.endswith((".yaml", ".yml"))] + own:
        raise InputError(
            f"To run {config}, write --configfile {config}. The demo needs a folder without one."
        )


def _profile(name: str) -> str:
    is_shipped = name.startswith("profiles/") and (ROOT / name).is_dir()
    return str(ROOT / name) if is_shipped and not Path(name).exists() else name
