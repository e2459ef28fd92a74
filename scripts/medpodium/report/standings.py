"""The tables that say who is ahead: leaderboard, published results, gaps and consensus."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from medpodium.config.metrics import without_unit
from medpodium.rank.consensus import consensus
from medpodium.report.results import BenchmarkResults, TaskResults
from medpodium.report.table import Column, Table, floats, number_column, text_column
from medpodium.report.words import BLANK, metric_title, number, p_value

_TRAINED_ON = {
    "other_data": "trained on other data",
    "other_folds": "trained on other folds",
    "these_cases": "trained on these cases",
}


def leaderboard(results: TaskResults) -> Table:
    ranks = results.tables["ranks"].set_index("method").reindex(results.methods)
    return board_table(results, results.board, ranks)


def board_table(results: TaskResults, board: pd.DataFrame, ranks: pd.DataFrame) -> Table:
    """A leaderboard of all cases or of some. `ranks` has its rows' rank intervals and tiers."""
    quantity = results.headline
    notes = [_about(results, name) for name in board.index]
    columns = [
        number_column("Rank", board["rank"], 0, direction=-1),
        text_column(
            "Method",
            board.index,
            "name",
            under=notes if any(notes) else (),
            further={"note": notes} if any(notes) else {},
        ),
    ]
    scores = [
        _score_column(results, board, name) for name in dict.fromkeys([quantity, *results.metrics])
    ]
    caption = "Under each score is its 95% interval."
    if results.has_runs:
        caption += (
            " Several runs give their mean ± standard deviation. The interval is of that mean on "
            "other patients, not with other seeds."
        )
    columns.append(scores[0])
    if len(results.ranked) > 1:
        columns += [_rank_interval(ranks), number_column("Tier", ranks["tier"], 0, direction=-1)]
        caption += " A tier runs from its best method to the last one that this does not beat."
    columns += [*scores[1:], number_column("Failed", board["missing"], 0, direction=-1)]
    tiers = ranks["tier"].astype(float).fillna(0).tolist()
    breaks = [row for row in range(1, len(tiers)) if tiers[row] != tiers[row - 1]]
    return Table("leaderboard", "Leaderboard", caption, columns, breaks)


def _score_column(results: TaskResults, board: pd.DataFrame, name: str) -> Column:
    places, is_metric = results.places(name), name in results.metrics
    column = number_column(
        results.title_of(name),
        board[name],
        places,
        bounds=(board[f"{name}_low"], board[f"{name}_high"]) if is_metric else None,
        direction=results.direction(name),
        decides=name == results.headline,
    )
    if not (is_metric and results.has_runs):
        return column
    spread = floats(board[f"{name}_sd"])
    texts = [
        text if math.isnan(each) else f"{text} ± {number(each, places)}"
        for text, each in zip(column.texts, spread, strict=True)
    ]
    return replace(column, texts=texts, further={**column.further, "sd": spread})


def _about(results: TaskResults, method: str) -> str:
    if results.teams.get(method) == "failed":
        return "failed, not ranked"
    entry = results.entries.get(method, {})
    runs = results.board["runs"][method] if results.has_runs else 1
    notes = [
        "" if method in results.ranked else "not ranked",
        "baseline" if "baseline" in entry else _TRAINED_ON.get(entry.get("trained_on", ""), ""),
        f"{runs:.0f} runs" if runs > 1 else "",
    ]
    return ", ".join(filter(None, notes))


def _rank_interval(ranks: pd.DataFrame) -> Column:
    low, high = floats(ranks["rank_low"]), floats(ranks["rank_high"])
    texts = [
        BLANK if math.isnan(best) else f"{best:.0f}" + (f"–{worst:.0f}" if worst > best else "")
        for best, worst in zip(low, high, strict=True)
    ]
    further = {"to": high}
    return Column("Likely rank", low, texts, subtitle="95% interval", direction=-1, further=further)


def published(results: TaskResults) -> Table | None:
    if not results.task or not results.task.published:
        return None
    source = results.task.published
    rows = pd.DataFrame.from_dict(source.rows, orient="index").reindex(list(source.rows))
    own = {without_unit(name): name for name in results.metrics}
    order = [name for name in ("rank", *own) if name in rows]
    order += [name for name in rows if name not in order]
    if order:
        rows = rows.sort_values(order[0], ascending=results.direction(order[0]) < 0, kind="stable")
    columns = [
        number_column(
            metric_title(name),
            rows[name],
            _places_given(rows[name]),
            direction=results.direction(name),
        )
        for name in order
    ]
    columns.insert("rank" in order, text_column("Published method", rows.index, "name"))
    caption = f"Source: {source.source.rstrip('.')}. {comparability(results)}"
    return Table("published", "Published results", caption, columns)


def comparability(results: TaskResults) -> str:
    """Whether the leaderboard can be set against published results, and every reason why not."""
    if results.comparable:
        return "These can be set against the leaderboard."
    note = results.board["note"].iloc[0].replace("Cannot be", "The leaderboard cannot be", 1)
    differs = results.task.published.differs if results.task and results.task.published else ""
    return note if differs in note else f"{note} {differs}"


def _places_given(values: pd.Series) -> int:
    """Published figures keep the decimals that they were published with."""
    given = values.dropna()
    return next((count for count in range(6) if (given.round(count) == given).all()), 6)


def gaps(results: TaskResults) -> Iterator[Table]:
    if len(results.methods) < 2 or not results.ranked:
        return
    leader, others = results.methods[0], results.methods[1:]
    columns = [text_column("Against", others, "name")]
    for metric, rows in results.rows("differences", method=leader).groupby("metric", sort=False):
        rows = rows.set_index("other").reindex(others)
        columns.append(
            number_column(
                f"Gap in {metric_title(metric, inside=True)}",
                rows["difference"],
                results.places(metric),
                (rows["low"], rows["high"]),
                signed=True,
            )
        )
    tests = results.rows("significance", better=leader).set_index("worse").reindex(others)
    for title, values in {"p": floats(tests["p"]), "p, Holm": floats(tests["p_holm"])}.items():
        texts = [BLANK if math.isnan(p) else p_value(p) for p in values]
        columns.append(Column(title, values, texts))
    caption = (
        f"The score of {leader} less that of each other method, with its 95% interval, and the "
        "one-sided test of that lead. Only Holm's p allows for the number of comparisons."
    )
    yield Table("gaps", "The leader against the others", caption, columns)


def consensus_table(benchmark: BenchmarkResults) -> Table | None:
    tasks = [task for task in benchmark.tasks if task.ranked]
    if len(tasks) < 2:
        return None
    overall = consensus({task.key: task.tables["leaderboard"] for task in tasks})
    columns = [
        number_column("Rank", overall["rank"], 0, direction=-1),
        text_column("Method", overall["method"], "name"),
        number_column("Mean rank", overall["mean_rank"], 2, direction=-1, decides=True),
    ]
    for task in tasks:
        ranks = task.board["rank"].reindex(overall["method"])
        columns.append(number_column(task.title, ranks, 0, direction=-1))
    caption = (
        "The mean of each method's ranks, with ties at their middle. No test stands behind it."
    )
    if (overall["tasks"] < len(tasks)).any():
        caption += " A method counts as last in a task that does not rank it."
    return Table("consensus", "Consensus over tasks", caption, columns)
