"""The tables that take a ranking apart: by rule, label, subgroup and fold, and its failures."""

from collections.abc import Iterator

import pandas as pd

from medpodium.config.metrics import FAILURES
from medpodium.report.results import TaskResults
from medpodium.report.table import Column, Table, floats, number_column, text_column
from medpodium.report.words import BLANK, decimals, listing, metric_title, number, plural, span

_STATUSES = {
    "missing": "Missing",
    "unreadable": "Unreadable",
    "wrong_grid": "Wrong grid",
    "empty_prediction": "Empty prediction",
    "empty_reference": "Empty reference",
    "both_empty": "Both empty",
}
_COUNTS = {"tp": "true positive", "fp": "false positive", "fn": "false negative"}
_COUNTS["tn"] = "true negative"


def rule_title(results: TaskResults, kind: str, name: str) -> str:
    if kind == "metric":
        return f"{metric_title(name)} alone"
    if kind == "scheme":
        return name
    return "This ranking" if name == results.summary["protocol"] else f"Protocol '{name}'"


def rankings(results: TaskResults) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each rule's title and its rows of `alternatives`, in the leaderboard's order."""
    for (kind, name), rows in results.tables["alternatives"].groupby(["kind", "name"], sort=False):
        yield rule_title(results, kind, name), rows.set_index("method").reindex(results.ranked)


def alternatives(results: TaskResults) -> Iterator[Table]:
    rules, agreement = list(rankings(results)), results.tables["agreement"]
    if len(results.ranked) < 2:
        return
    firsts = [listing(list(rows.index[rows["rank"] == 1]), 2) for _, rows in rules]
    low, high = floats(agreement["q25"]), floats(agreement["q75"])
    quartiles = [span(*ends, 2) or BLANK for ends in zip(low, high, strict=True)]
    yield Table(
        "agreement",
        "Agreement with this ranking",
        "Kendall's tau is 1 for the same order and −1 for the reverse. Stability is the median tau "
        "between a rule's ranking and its own resamples. Tau is undefined "
        "where all methods tie.",
        [
            text_column("Rule", [title for title, _ in rules], "name"),
            text_column("First", firsts),
            number_column("Tau", agreement["tau"], 2, direction=1),
            number_column("Stability", agreement["median"], 2, direction=1),
            Column("Quartiles", low, quartiles, direction=1, further={"to": high}),
            number_column("Undefined", agreement["undefined"], 0, subtitle="resamples"),
        ],
    )
    if len(rules) > 1:
        columns = [text_column("Method", results.ranked, "name")]
        columns += [number_column(title, rows["rank"], 0, direction=-1) for title, rows in rules]
        yield Table("alternatives", "Rank under each rule", "", columns)


def labels(results: TaskResults) -> Iterator[Table]:
    table = results.tables["labels"]
    if table["label"].nunique() < 2:
        return
    for metric, rows in table.groupby("metric", sort=False):
        columns = [text_column("Method", results.methods, "name")]
        has_spread = rows["sd"].notna().any()
        places = decimals([rows["value"].min(), rows["value"].max()])
        for label, own in rows.groupby("label", sort=False):
            own = own.set_index("method").reindex(results.methods)
            spread = floats(own["sd"])
            column = number_column(
                results.label_name(label),
                own["value"],
                places,
                direction=results.direction(metric),
                under=[f"± {number(each, places)}" for each in spread] if has_spread else (),
                further={"sd": spread} if has_spread else {},
            )
            columns.append(column)
        caption = "Mean ± standard deviation over cases, failures included." if has_spread else ""
        name = f"labels_{results.file_name(metric)}"
        yield Table(name, f"{metric_title(metric)} by label", caption, columns)


def subgroups(results: TaskResults) -> Iterator[Table]:
    quantity = results.headline
    by_column = results.rows("subgroups", metric=quantity).groupby("column", sort=False)
    for count, (name, rows) in enumerate(by_column, 1):
        # A subgroup of one patient could give that patient away.
        alone = rows["subgroup"][rows["patients"] < 2].nunique()
        rows = rows[rows["patients"] >= 2]
        columns = [text_column("Method", results.methods, "name")]
        places = results.places(quantity)
        for subgroup, own in rows.groupby("subgroup", sort=False):
            size = plural(own["cases"].iloc[0], "case")
            if own["patients"].iloc[0] < own["cases"].iloc[0]:
                size += f", {plural(own['patients'].iloc[0], 'patient')}"
            own = own.set_index("method").reindex(results.methods)
            values = floats(own["value"])
            column = number_column(
                subgroup or "unknown",
                own["rank"],
                0,
                subtitle=size,
                direction=-1,
                under=[number(value, places) for value in values],
                further={quantity: values},
            )
            columns.append(column)
        caption = (
            f"The rank within each subgroup. Under it: {results.title_of(quantity, inside=True)}."
        )
        if alone:
            caption += f" Left out for having one patient only: {plural(alone, 'subgroup')}."
        yield Table(f"subgroups_{count}", f"Ranking by {name}", caption, columns)


def folds(results: TaskResults) -> Iterator[Table]:
    means = results.tables["fold_means"]
    if means.empty:
        return
    columns = [text_column("Method", results.methods, "name")]
    for metric, rows in means.groupby("metric", sort=False):
        rows = rows.set_index("method").reindex(results.methods)
        bounds, direction = (rows["low"], rows["high"]), results.direction(metric)
        columns.append(
            number_column(metric_title(metric), rows["mean"], bounds=bounds, direction=direction)
        )
    caption = "With Student's 95% interval over the folds. The leaderboard pools all folds instead."
    yield Table("folds", f"Mean over {plural(means['folds'].max(), 'fold')}", caption, columns)


def vote(results: TaskResults) -> Iterator[Table]:
    rows = results.tables["vote"].set_index("metric")
    if rows.empty:
        return
    members = listing(list(rows.iloc[0][["first", "second", "third"]]))
    columns = [text_column("Method", ["Majority of three"], "name")]
    for metric, row in rows.drop(list(_COUNTS)).iterrows():
        bounds = [row["low"]], [row["high"]]
        places = results.places(metric)
        columns.append(number_column(metric_title(metric), [row["value"]], places, bounds))
    counts = listing([plural(rows["value"][name], word) for name, word in _COUNTS.items()])
    caption = (
        f"The vote of {members} gives {counts}. "
        "The three are chosen on the scored cases, so this flatters, and it is not ranked."
    )
    caption += (
        " Their runs vote in turn, and these are the means over the votes." * results.has_runs
    )
    yield Table("vote", "Vote of the top three", caption, columns)


def failures(results: TaskResults) -> Iterator[Table]:
    rows = results.tables["failures"]
    if rows.empty:
        return
    columns = [text_column("Method", results.methods, "name")]
    for status, title in _STATUSES.items():
        counts = rows[rows["status"] == status].set_index("method")["cases"]
        if status in FAILURES or len(counts):
            subtitle = "failure" if status in FAILURES else "not a failure"
            if status == "empty_prediction" and getattr(results.task, "empty_is_failure", False):
                subtitle = "priced as a failure"
            counts = counts.reindex(results.methods, fill_value=0)
            columns.append(number_column(title, counts, 0, subtitle=subtitle))
    caption = "Cases with each status on any label. A failed case is never left out of a score."
    caption += " A case counts once, in however many runs." * results.has_runs
    yield Table("failures", "Cases by status", caption, columns)
