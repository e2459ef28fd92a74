"""The Typer app that gathers the sub-commands."""

import re
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from medpodium import __version__
from medpodium.cli.check import check
from medpodium.cli.init import init
from medpodium.cli.rank import rank
from medpodium.cli.run import fetch, run
from medpodium.cli.score import score


class _Command(TyperCommand):
    """Its help, less the Python types and the braces that Typer gives each argument."""

    def get_help(self, ctx: Any) -> str:
        text = re.sub(r"<(list\[\w+]|path)>", lambda hit: " " * len(hit[0]), super().get_help(ctx))
        return re.sub(r"{(\S+?)(\.\.\.)?}", r"\1", text)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would take longer to import than all the rest
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=_Command, no_args_is_help=True)(init)
app.command(cls=_Command, no_args_is_help=True)(check)
_FOR_SNAKEMAKE = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(cls=_Command, context_settings=_FOR_SNAKEMAKE)(run)
app.command(cls=_Command, context_settings=_FOR_SNAKEMAKE)(fetch)
app.command(cls=_Command, no_args_is_help=True)(score)
app.command(cls=_Command, no_args_is_help=True)(rank)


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


if __name__ == "__main__":
    app()
