"""The tables that `medpodium score` prints. All text goes in as `Text`, so none is markup."""

import math
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medpodium.config.metrics import FAILURES, MASK, Scale, without_unit
from medpodium.io.errors import some
from medpodium.score.folders import FolderScores

_MOST_FAILURES_SHOWN = 3
_NO_LIMIT = 1000  # columns; where a table is wider than the terminal, no digit may be cut
_HEADINGS = {
    "volume_similarity": "Vol.\nsim.",
    "hd": "HD",
    "surface_dice": "Surface\nDice",
    "euler_difference": "Euler\ndiff.",
    **{f"betti{i}": f"Betti\n{i}" for i in range(3)},
}


def show_summary(result: FolderScores, out: Path) -> None:
    console = Console(width=_NO_LIMIT, highlight=False, markup=False, emoji=False)
    failures = result.scores[result.scores["status"].isin(FAILURES)]
    failures = failures.drop_duplicates(["method", "case"])
    for method, means in result.summary.groupby("method", sort=False):
        console.print(Text(f"{method}: mean over all cases", "bold"))
        console.print(_table(means, "mean", "cases"))
        if (means["cases_present"] < means["cases"]).any():
            console.print(Text(f"{method}: mean where the reference has the label", "bold"))
            console.print(_table(means, "mean_present", "cases_present"))
        _show_failures(console, failures[failures["method"] == method])
        if extra := result.ignored[str(method)]:
            files = "1 extra file" if len(extra) == 1 else f"{len(extra):,} extra files"
            console.print(Text(f"Ignored {files} with no reference: {some(extra)}", "yellow"))
        console.print()
    if (result.summary["cases_present"] == result.summary["cases"]).all():
        console.print("Every reference has every label, so no mean counts an empty case.")
    console.print(f"Wrote {out / 'scores.csv'} and {out / 'summary.csv'}")


def _table(means: pd.DataFrame, column: str, cases: str) -> Table:
    labels, metrics = means["label"].unique(), means["metric"].unique()
    wide = means.pivot(index="label", columns="metric", values=column).loc[labels, metrics]
    counts = means.groupby("label")[cases].max()
    table = Table("Label", box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for heading in ("Cases", *map(_heading, metrics)):
        table.add_column(heading, justify="right")
    for label, row in wide.iterrows():
        table.add_row(Text(str(label)), f"{counts[label]:,}", *map(_number, metrics, row))
    if len(labels) > 1:
        table.add_row("mean", "", *map(_number, metrics, wide.mean()), style="bold")
    return table


def _heading(metric: str) -> str:
    name = without_unit(metric)
    title = _HEADINGS.get(name) or (MASK[name].title if name in MASK else name.upper())
    return title if name == metric else f"{title}\n{metric.rpartition('_')[2]}"


def _number(metric: str, value: float) -> str:
    known = MASK.get(without_unit(metric))
    decimals = {Scale.SHARE: 4, Scale.DISTANCE: 2}.get(known.scale, 1) if known else 1
    return "-" if math.isnan(value) else f"{value:.{decimals}f}"


def _show_failures(console: Console, failures: pd.DataFrame) -> None:
    for status, cases in failures.groupby("status"):
        console.print(Text(f"{len(cases):,} {status}, counted as the worst outcome:", "red"))
        if status == "missing":
            console.print(f"  {some(cases['case'])}")
            continue
        for detail in cases["detail"].head(_MOST_FAILURES_SHOWN):
            console.print(f"  {detail}")
        if len(cases) > _MOST_FAILURES_SHOWN:
            console.print("  The others are in scores.csv.")
