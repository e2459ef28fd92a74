"""Install conda for people who have only pip: `python -m medpodium.workflow.conda`."""

import os
import sys
from pathlib import Path

CONDA = "conda=26.7.3"
# profiles/default keeps the rules' environments beside it.
PREFIX = Path("~/.cache/medpodium/conda").expanduser()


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


def link_conda(folder: Path) -> None:
    """Make `folder/conda` a working conda."""
    install_conda()
    link = folder / "conda"
    link.unlink(missing_ok=True)
    link.symlink_to(PREFIX / "bin" / "conda")


def offer_conda() -> None:
    """Let Snakemake find this conda where there is no other, as when .venv is not activated."""
    os.environ["PATH"] += os.pathsep + str(PREFIX / "condabin")


if __name__ == "__main__":
    link_conda(Path(sys.executable).parent)
