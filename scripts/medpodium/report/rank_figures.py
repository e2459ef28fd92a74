"""Figures of how far a ranking can be trusted."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from medpodium.rank.schemes import ALPHA
from medpodium.report import svg
from medpodium.report.breakdowns import rankings, rule_title
from medpodium.report.results import TaskResults
from medpodium.report.svg import BLUE, GREY, GRID, INK, SKY, SOFT, Axis, Canvas, Figure, Rows
from medpodium.report.words import metric_title, number, p_value, plural

_GLANCE_METHODS = 4


def glance(results: TaskResults) -> Markup:
    """The top few scores and their intervals, to stand beside the answer."""
    metric, names = results.rank_by[0], (results.ranked or results.methods)[:_GLANCE_METHODS]
    labels, places = svg.short_labels(names, 16, results.methods), results.places(metric)
    values = [number(value, places) for value in results.board[metric][names]]
    heading = f"{metric_title(metric)}, 95% interval" + (" (made-up data)" * results.made_up)
    left = max(112, 6 + max(map(svg.text_width, labels)))
    right = max(left + 110, 268)
    width = right + max(52, 8 + max(map(svg.text_width, values)))
    canvas = Canvas(width, 15 * len(names) + 14)
    bounds = results.board.loc[names, _with_bounds(metric)].to_numpy().ravel()
    axis = Axis.around(bounds, left, right)
    canvas.text(width, 5, svg.short_labels([heading], 56)[0], "end", font_size=10, fill=SOFT)
    for row, name in enumerate(names):
        y = 21 + 15 * row
        canvas.text(left - 6, y, labels[row], "end", name, font_size=11)
        canvas.lines([[(left, y), (right, y)]], GRID)
        _interval(canvas, axis, y, results, name, metric)
        canvas.text(width, y, values[row], "end", font_size=11)
    return canvas.markup(heading)


def scores(results: TaskResults) -> Iterator[Figure]:
    # A failed team's prices would stretch the axis until the others could not be told apart.
    names = [name for name in results.methods if results.teams.get(name) != "failed"]
    for metric in results.rank_by if names else []:
        chart = Rows(names)
        values = results.board.loc[names, _with_bounds(metric)].to_numpy().ravel()
        axis = Axis.around(values, chart.left, chart.right)
        chart.axis(axis.ticks(), results.axis_title(metric))
        for row, name in enumerate(names):
            _interval(chart, axis, chart.y(row), results, name, metric)
        yield chart.figure(
            f"scores_{results.file_name(metric)}",
            f"{metric_title(metric)} with 95% intervals",
            "Filled dots mark the first tier. Intervals can overlap where a paired test still "
            "tells two methods apart.",
            results.stamp,
        )


def _with_bounds(metric: str) -> list[str]:
    return [metric, f"{metric}_low", f"{metric}_high"]


def _interval(
    canvas: Canvas, axis: Axis, y: float, results: TaskResults, name: str, metric: str
) -> None:
    value, low, high = (float(results.board[column][name]) for column in _with_bounds(metric))
    is_top = name in results.first_tier
    if math.isfinite(low) and math.isfinite(high):
        line = [(axis(low), y), (axis(high), y)]
        canvas.lines([line], SKY if is_top else "#c9d1db", 4, stroke_linecap="round")
    if math.isfinite(value):
        look = {"fill": BLUE, "stroke": BLUE} if is_top else {"fill": "#fff", "stroke": SOFT}
        canvas.add("circle", cx=axis(value), cy=float(y), r=3.4, stroke_width=1.4, **look)


def blobs(results: TaskResults) -> Figure:
    names, count = results.ranked, len(results.ranked)
    chart = Rows(names, 30, 13 * count + 100 * (count < 12))
    axis = chart.rank_axis(count)
    widest, arm = chart.step - 2, chart.step / 10
    shares = results.grid("stability", "method", "rank", "share").loc[names].to_numpy()
    for row, rank in zip(*np.nonzero(shares), strict=True):
        radius = max(widest / 2 * math.sqrt(shares[row, rank]), 0.6)
        chart.add("circle", cx=axis(rank + 1), cy=float(chart.y(row)), r=radius, fill=SKY)
    for row, own in enumerate(results.tables["ranks"].itertuples()):
        x, y = axis(own.resampled_median), chart.y(row)
        chart.lines([[(axis(own.resampled_low), y), (axis(own.resampled_high), y)]], INK)
        cross = [[(x - arm, y - side), (x + arm, y + side)] for side in (arm, -arm)]
        chart.lines(cross, INK, arm / 2)
    caption = (
        f"A blob's area is the share of {plural(results.summary['resamples'], 'resample')} that "
        "give the method that rank. The cross is their median, and the line holds 95% of them."
    )
    return chart.figure("blobs", "Ranks when patients are drawn again", caption, results.stamp)


def significance_map(results: TaskResults) -> Figure:
    names, count = results.ranked, len(results.ranked)
    labels = svg.short_labels(names)
    angle, longest = math.pi / (4 if count <= 12 else 2), max(map(svg.text_width, labels))
    top, margin = longest * math.sin(angle) + 16, max(longest * math.cos(angle), 4)
    chart = Rows(names, 28, 13 * count + 100 * (count < 12), top, margin)
    cell = (chart.right - chart.left) / count
    p = results.grid("significance", "better", "worse", "p_holm").loc[names, names].to_numpy()

    def boxes(chosen: np.ndarray) -> list[tuple[float, ...]]:
        return [
            (chart.left + column * cell, chart.top + row * chart.step, cell - 1.5, chart.step - 1.5)
            for row, column in zip(*np.nonzero(chosen), strict=True)
        ]

    chart.boxes(boxes(p >= ALPHA), "#eef1f5")
    chart.boxes(boxes(p < ALPHA), BLUE)
    for column, (label, name) in enumerate(zip(labels, names, strict=True)):
        x = chart.left + (column + 0.5) * cell
        chart.slanted(x - 2, chart.top - 8, label, name, round(math.degrees(angle)))
        for row in np.flatnonzero(np.isfinite(p[:, column])).tolist() if cell >= 40 else []:
            if row < column or p[row, column] < ALPHA:
                ink = "#fff" if p[row, column] < ALPHA else SOFT
                chart.text(x - 1, chart.y(row) - 1, p_value(p[row, column]), fill=ink, font_size=10)
    caption = "In a dark cell, the row's method beats the column's at 5% after Holm's correction."
    caption += " The figures are corrected p-values." if cell >= 40 else ""
    if np.tril(p < ALPHA).any():
        caption += " A method can win on most patients and still rank lower, if it fails on a few."
    return chart.figure("significance", "Who beats whom", caption, results.stamp)


def violins(results: TaskResults) -> Figure:
    by_rule = results.tables["tau"].groupby(["kind", "name"], sort=False)["tau"]
    chart = Rows([rule_title(results, *key) for key, _ in by_rule], 30)
    least = np.nanmin([results.tables["tau"]["tau"].min(), 0.5])
    axis = Axis(least - 0.05, 1.05, chart.left, chart.right)
    chart.axis(axis.ticks(), "Kendall's tau")
    for row, (_, taus) in enumerate(by_rule):
        _violin(chart, axis, chart.y(row), taus.dropna())
    caption = (
        "Each resample's ranking against that of all cases; 1 is the same order. "
        "The dot is the median, and the bar joins the quartiles."
    )
    return chart.figure("tau", "Stability of the whole order", caption, results.stamp)


def _violin(chart: Rows, axis: Axis, y: float, taus: pd.Series) -> None:
    if taus.empty:
        chart.text(chart.left + 6, y, "undefined: all methods tie", "start", fill=SOFT)
        return
    least, q25, median, q75, most = taus.quantile([0, 0.25, 0.5, 0.75, 1])
    if least < most:
        counts, along = taus.round(3).value_counts().sort_index(), np.linspace(least, most, 48)
        reach = max(1.06 * taus.std() * len(taus) ** -0.2, (most - least) / 30)
        kernels = np.exp(-0.5 * ((along[:, None] - counts.index.to_numpy()) / reach) ** 2)
        density = (kernels * counts.to_numpy()).sum(axis=1)
        half = density / density.max() * (chart.step / 2 - 2)
        upper = [(axis(tau), y - each) for tau, each in zip(along, half, strict=True)]
        lower = [(x, 2 * y - top) for x, top in reversed(upper)]
        chart.area(upper + lower, SKY, stroke=SKY)
    chart.lines([[(axis(q25), y), (axis(q75), y)]], INK, 2)
    chart.dots([(axis(median), y)], INK, 6)


def bumps(results: TaskResults) -> Iterator[Figure]:
    """Each method's rank under each rule, as a line."""
    rules, names = list(rankings(results)), results.ranked
    if len(rules) < 2:
        return
    titles = svg.short_labels([title for title, _ in rules], 32)
    rise = 0.72 * max(map(svg.text_width, titles))
    margin = max(0.72 * svg.text_width(titles[-1]), rise - 20, 30)
    chart = Rows(names, 26, 19 * len(rules) + 16, top=rise + 12, margin=margin)
    xs = np.linspace(chart.left + 14, chart.right, len(rules))
    chart.lines([[(x, chart.top), (x, chart.bottom)] for x in xs], GRID)
    for x, title in zip(xs, titles, strict=True):
        chart.slanted(x - 2, chart.top - 6, title)
    for rank in svg.rank_ticks(len(names)):
        chart.text(chart.right + 12, chart.y(rank - 1), str(rank), "start", fill=SOFT)
    looks = svg.styles(names)
    for row, name in reversed(list(enumerate(names))):
        _, colour, dashes = looks[min(row, len(looks) - 1)]
        # A small shift keeps tied methods from hiding one another.
        shift = (row - (len(looks) - 1) / 2) * 1.4 if colour != GREY else 0
        ys = [chart.y(rows["rank"][name] - 1) + shift for _, rows in rules]
        points = list(zip(xs, ys, strict=True))
        line, width = [(chart.left - 4, chart.y(row)), *points], 1 if colour == GREY else 1.8
        chart.lines([line], colour, width, stroke_dasharray=dashes)
        chart.dots(points, colour, 3 * width)
    caption = "A level line is a method whose rank does not depend on the rule."
    yield chart.figure("rules", "Ranks under each rule", caption, results.stamp)
