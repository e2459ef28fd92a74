"""`medpodium check`: what is wrong with a config and its submissions."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medpodium.cli.terminal import default_cores, plain_errors
from medpodium.io.errors import InputError, some

if TYPE_CHECKING:
    import pandas as pd

    from medpodium.workflow.check import Verdict
    from medpodium.workflow.plan import BenchmarkPlan

_MOST_CAUSES = 3  # for each status, without --all
_STATUSES = {
    "missing": "missing",
    "unreadable": "unreadable",
    "wrong_grid": "on the wrong grid",
    "extra": "extra, and ignored",
}


def check(
    configs: Annotated[
        list[Path], typer.Argument(metavar="CONFIG", help="Several are merged in order.")
    ],
    directory: Annotated[
        Path, typer.Option("--directory", "-d", metavar="DIR", help="The run's own --directory.")
    ] = Path(),
    show_all: Annotated[bool, typer.Option("--all", help="List every case at fault.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 for any fault, even if a run would go on.")
    ] = False,
) -> None:
    """Say what is wrong with a config and each submission. Nothing is trained, run or ranked."""
    with plain_errors():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from medpodium.config.resolve import load_config
        from medpodium.workflow.plan import plan_run
        from medpodium.workflow.root import BUILT_IN

        configs = [path.absolute() for path in configs]
        (directory / ".snakemake").mkdir(parents=True, exist_ok=True)  # digests, for the run too
        os.chdir(directory)
        plans = plan_run(load_config(configs, BUILT_IN)).values()
        verdicts = [verdict for plan in plans for verdict in _check_benchmark(plan, show_all)]
        if fatal := [each.entry.name for each in verdicts if each.faults and not each.entry.team]:
            raise InputError(f"A run would stop at {some(dict.fromkeys(fatal))}.")
        faulty = sum(not verdict.is_sound for verdict in verdicts)
        found = f"{faulty} of {len(verdicts)} submissions have faults; a run would go on."
        typer.echo(f"The config is sound. {found if faulty else 'No fault was found.'}")
    raise typer.Exit(int(strict and faulty > 0))


def _check_benchmark(plan: "BenchmarkPlan", show_all: bool) -> list["Verdict"]:
    from medpodium.workflow.check import check_task, describe_cases, known_cases

    cases, verdicts = known_cases(plan), []
    plan.check_files()
    if isinstance(cases, str):
        typer.echo(f"{plan.name}: predictions are not read, since {cases}.")
    for task, entrants in plan.benchmark.entrants.items():
        known = None if isinstance(cases, str) else cases
        about = "" if known is None else f": {describe_cases(plan, task, known)}"
        typer.secho(_plain(f"{plan.name} / {task}{about}"), bold=True)
        for verdict in check_task(plan, task, known, default_cores()):
            _show(verdict, show_all)
            verdicts.append(verdict)
        if entrants.skipped:
            typer.echo(_plain(f"  These skip this task: {', '.join(entrants.skipped)}"))
    return verdicts


def _show(verdict: "Verdict", show_all: bool) -> None:
    entry, problems = verdict.entry, verdict.problems
    name = f"{entry.name}, run {entry.run}" if entry.run else entry.name
    if problems is None:
        state = "; ".join(verdict.faults) or "looks sound, but was not run"
    else:
        state = f"{verdict.cases - verdict.failed:,} of {verdict.cases:,} cases are usable"
    colour = "green" if verdict.is_sound else "red" if verdict.faults else "yellow"
    typer.secho(_plain(f"  {name}: {state}"), fg=colour)
    if problems is not None:
        for status, words in _STATUSES.items():
            _show_causes(problems[problems["status"] == status], words, show_all)


def _show_causes(rows: "pd.DataFrame", words: str, show_all: bool) -> None:
    if len(rows):
        typer.echo(f"    {rows['case'].nunique():,} {words}")
    causes = list(rows.groupby("detail", sort=False)["case"])
    for detail, cases in causes if show_all else causes[:_MOST_CAUSES]:
        typer.echo(_plain(f"      {some(cases, len(cases) if show_all else 3)}: {detail}"))
    if not show_all and len(causes) > _MOST_CAUSES:
        typer.echo(f"      and {len(causes) - _MOST_CAUSES:,} more, which --all lists")


def _plain(text: str) -> str:
    """Teams' text must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
