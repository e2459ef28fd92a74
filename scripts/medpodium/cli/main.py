"""The Typer app that gathers the sub-commands."""

import gc
from typing import Annotated

import typer

from medpodium import __version__
from medpodium.cli.check import check
from medpodium.cli.init import init
from medpodium.cli.rank import rank
from medpodium.cli.run import fetch, run
from medpodium.cli.score import score

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # which would take longer to import than all the rest
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(no_args_is_help=True)(init)
app.command(no_args_is_help=True)(check)
for command in (run, fetch):  # their arguments are Snakemake's
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
        command
    )
app.command(no_args_is_help=True)(score)
app.command(no_args_is_help=True)(rank)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"medpodium {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """From a medical-imaging benchmark to a leaderboard that can be defended."""
    gc.set_threshold(100_000)  # or else a tenth of the start goes on sweeping the libraries


if __name__ == "__main__":
    app()
