"""Install conda for people who have only pip: `python -m medpodium.workflow.conda`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from shlex import quote

from medpodium.io.folders import whole_file

CONDA = "conda=26.7.3"
# profiles/default keeps the rules' environments beside it.
PREFIX = Path("~/.cache/medpodium/conda").expanduser()
# Snakemake sources bin/activate twice a job, and starting conda takes longer than most jobs do.
# This sets what conda would, and asks conda where another environment or variables come into it.
_ACTIVATE = """\
if [ -d "$1/conda-meta" ] && [ -z "${CONDA_PREFIX:-}" ] &&
    [ ! -e "$1/conda-meta/state" ] && [ ! -e "$1/etc/conda/env_vars.d" ]; then
    export CONDA_PREFIX="$1" CONDA_DEFAULT_ENV="$1" CONDA_SHLVL=1 PATH="$1/bin:$PATH"
    for _script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
        [ ! -e "$_script" ] || . "$_script"
    done
else
    . "$(dirname "${BASH_SOURCE:-$0}")/../etc/profile.d/conda.sh" && conda activate "$@"
fi
"""
# Each run, and each job on a cluster twice over, starts conda three times for answers that never
# change. Snakemake alone gets this conda, which has them ready.
_QUICK = PREFIX / "quick" / "conda"
_QUESTIONS = ("info --json", "--version", "config --get channel_priority --json")


async def _install() -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [CONDA], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, PREFIX, show_progress=sys.stderr.isatty())
    # Otherwise conda may add Anaconda's own channels, whose terms need accepting.
    (PREFIX / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")


def install_conda() -> None:
    """Install conda, unless an earlier call did."""
    if not (PREFIX / ".condarc").exists():
        print(f"Installing conda into {PREFIX}", flush=True)
        import asyncio

        asyncio.run(_install())
    if (activate := PREFIX / "bin" / "activate").read_text() != _ACTIVATE:
        with whole_file(activate) as draft:
            draft.write_text(_ACTIVATE)
    if not _QUICK.exists():
        with whole_file(_QUICK) as draft:
            draft.write_text(_with_answers(PREFIX / "bin" / "conda"))
            draft.chmod(0o755)


def _with_answers(conda: Path) -> str:
    """A shell script that answers `_QUESTIONS` itself, and hands all else to `conda`."""
    lines = ["#!/bin/sh", 'case "$*" in']
    for question in _QUESTIONS:
        answer = subprocess.check_output([conda, *question.split()], text=True)
        if question == "info --json":  # the rest is of the moment, and holds the user's variables
            answer = json.dumps(
                {key: json.loads(answer)[key] for key in ("conda_prefix", "platform")}
            )
        lines.append(f"{quote(question)}) printf '%s\\n' {quote(answer)} ;;")
    return "\n".join([*lines, f'*) exec {quote(str(conda))} "$@" ;;', "esac\n"])


def link_conda(folder: Path) -> None:
    """Make `folder/conda` a working conda."""
    install_conda()
    link = folder / "conda"
    link.unlink(missing_ok=True)
    link.symlink_to(PREFIX / "bin" / "conda")


def offer_conda() -> str:
    """Let Snakemake use this conda, unless the user has another. Gives PATH as the user has it."""
    quick = f"{_QUICK.parent}{os.pathsep}"
    users = os.environ["PATH"].replace(quick, "")  # a cluster's job inherits it
    found = shutil.which("conda", path=users)
    if not found or Path(found).resolve().is_relative_to(PREFIX.resolve()):
        os.environ["PATH"] = quick + users
    return users


if __name__ == "__main__":
    link_conda(Path(sys.executable).parent)
