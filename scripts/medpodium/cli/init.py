"""`medpodium init`: a commented config to start from."""

from pathlib import Path
from string import Template
from typing import Annotated

import typer

from medpodium.cli.terminal import plain_errors
from medpodium.io.errors import FileError, InputError

_TEMPLATES = Path(__file__).with_name("templates")
_CONFIG = "my.yaml"


def init(
    benchmark: Annotated[
        str, typer.Argument(help="erdes, qata, hrdc, feta, or a name for a benchmark of your own.")
    ],
    directory: Annotated[
        Path, typer.Option("--directory", "-d", metavar="DIR", help="Where the files go.")
    ] = Path(),
) -> None:
    """Write a commented config to start from. No file is ever replaced."""
    with plain_errors():
        files = {directory / name: text for name, text in starting_files(benchmark).items()}
        if (table := directory / "cases.csv") in files and table.exists():
            typer.echo(f"Kept {table}")
            del files[table]
        for path in filter(Path.exists, files):
            raise FileError(path, "exists already. Move it, or choose another --directory.")
        directory.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
            typer.echo(f"Wrote {path}")
        config = directory / _CONFIG
        typer.echo(f"Edit, then: medpodium check {config} && medpodium run --configfile {config}")


def starting_files(benchmark: str) -> dict[str, str]:
    """Each file's text, by its name."""
    from medpodium.config.base import fits_a_folder
    from medpodium.config.resolve import RESERVED_NAMES

    built_in = {path.stem: path for path in _TEMPLATES.glob("*.yaml")}
    if benchmark.lower() in built_in:
        return {_CONFIG: built_in[benchmark.lower()].read_text(encoding="utf-8")}
    if not fits_a_folder(benchmark) or benchmark.lower() in ("my", *RESERVED_NAMES):
        raise InputError(f"'{benchmark}' cannot name a benchmark. Try a plain word, such as skin.")
    names = {"my.yaml": _CONFIG, "definition.yaml": f"{benchmark}.yaml", "cases.txt": "cases.csv"}
    return {
        name: Template((_TEMPLATES / "own" / source).read_text("utf-8")).substitute(name=benchmark)
        for source, name in names.items()
    }
