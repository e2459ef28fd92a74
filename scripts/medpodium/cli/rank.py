"""`medpodium rank`: a leaderboard and its report, from any table of per-case values."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from medpodium.cli.terminal import plain_errors, require_writable

if TYPE_CHECKING:
    from medpodium.report.results import TaskResults


def rank(
    scores: Annotated[
        Path,
        Argument(
            metavar="SCORES.csv",
            help="Columns method, case and value, and optionally label, metric, group and run.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where index.html and the tables go.")],
    scheme: Annotated[
        str,
        Option(
            metavar="NAME",
            help="Or median-then-rank, rank-then-mean, rank-then-median, test-then-rank, "
            "label-rank-sum.",
        ),
    ] = "mean-then-rank",
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="For metrics whose direction is not known.")
    ] = False,
    metrics: Annotated[
        str,
        Option(metavar="dice,hd95", help="Rank by these alone. By default, by all."),
    ] = "",
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Rank again within each of its values. May be repeated."),
    ] = None,
    missing: Annotated[
        float | None,
        Option(metavar="VALUE", help="What an absent value counts as. By default, the worst."),
    ] = None,
    resamples: Annotated[
        int, Option(metavar="N", min=100, max=100_000, help="Bootstrap resamples.")
    ] = 1000,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds the resampling.")] = 0,
) -> None:
    """Rank methods, and say how far the ranking can be trusted."""
    with plain_errors():
        from medpodium.rank.table import rank_table
        from medpodium.report.standalone import write_ranking

        require_writable(out)
        tables = rank_table(
            scores,
            scheme=scheme,
            lower_is_better=lower_is_better,
            by=list(dict.fromkeys(by or [])),
            missing=missing,
            metrics=[word.strip() for word in metrics.split(",") if word.strip()],
            seed=seed,
            resamples=resamples,
        )
        _show(write_ranking(tables, scores, out, lower_is_better, missing), out)


def _show(results: "TaskResults", out: Path) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from medpodium.report.answers import answer, warnings
    from medpodium.report.standings import leaderboard

    board = leaderboard(results)
    columns = [each for each in board.columns if each.decides or not each.under]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        is_number = column.kind == "number"
        table.add_column(
            Text(column.title), justify="right" if is_number else "left", overflow="fold"
        )
    for row in range(board.length):
        cells = (
            each.texts[row] + (f" ({each.under[row]})" if each.under and each.under[row] else "")
            for each in columns
        )
        table.add_row(*map(Text, cells))
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    ranked_by = f"Ranked by {results.summary['rank_by']}, under {results.summary['scheme']}."
    for line in [ranked_by, *warnings(results), answer(results).text.striptags()]:
        console.print(line, soft_wrap=True)
    console.print(f"Report: {out / 'index.html'}", soft_wrap=True)
