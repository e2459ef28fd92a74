"""Figures of per-case values and ranks. Nothing in them says which case is which."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from medpodium.report import svg
from medpodium.report.results import TaskResults
from medpodium.report.svg import BLUE, GREY, GRID, INK, SOFT, WIDTH, Axis, Canvas, Figure, Rows
from medpodium.report.words import metric_title

_MOST_PLACES = 6
_ONE_RUN = " Of several runs, a dot or a rank is that of one, drawn anew for each case."
_LEFT, _FLOOR = 58, 168  # of the podium's plot of values
_GOLDEN = 0.6180339887  # its multiples spread dots evenly, with no random numbers


def case_figures(results: TaskResults) -> Iterator[Figure]:
    """Box plots for every per-case metric, and for those that rank, who wins on which cases."""
    metrics = list(results.tables["boxes"]["metric"].unique())
    deciding = [name for name in metrics if name in results.rank_by] or metrics[:1]
    yield from (_boxes(results, metric) for metric in metrics)
    for draw in (_heat_map, _podium) if len(results.ranked) > 1 else ():
        yield from (draw(results, metric) for metric in deciding)


def _sampled(results: TaskResults, metric: str) -> str:
    shown = results.rows("dots", metric=metric)["line"].nunique()
    cases = results.rows("boxes", metric=metric)["cases"].max()
    sample = f" Dots are a seeded sample of {shown} of the {cases:,.0f} cases." * int(shown < cases)
    return sample + _ONE_RUN * results.has_runs


def _boxes(results: TaskResults, metric: str) -> Figure:
    boxes = results.rows("boxes", metric=metric)
    chart = Rows(list(boxes["method"]), 32)
    axis = Axis.around([*boxes["min"], *boxes["max"]], chart.left, chart.right)
    chart.axis(axis.ticks(), results.axis_title(metric))
    values = results.grid("dots", "method", "line", "value", metric=metric)
    half = 0.3 * chart.step
    for row, box in enumerate(boxes.itertuples()):
        y, own = chart.y(row), values.loc[box.method].to_numpy()
        jitter = ((np.arange(len(own)) * _GOLDEN + 0.5) % 1 - 0.5) * 1.7 * half
        dots = [*zip(map(axis, own), y + jitter, strict=True)]
        dots += [(axis(end), y) for end in (box.min, box.max) if end not in own]
        chart.dots(dots, BLUE, 3.6 if len(own) < 60 else 2.4, opacity=0.5)
        low, q25, median, q75, high = map(axis, (box.low, box.q25, box.median, box.q75, box.high))
        chart.boxes([(q25, y - half, q75 - q25, 2 * half)], "none", stroke=INK)
        chart.lines([[(low, y), (q25, y)], [(q75, y), (high, y)]], INK)
        chart.lines([[(median, y - half), (median, y + half)]], INK, 2.2)
    return chart.figure(
        f"boxes_{results.file_name(metric)}",
        f"{metric_title(metric)} on each case",
        "A box holds the middle half of the cases, with a bar at the median. A failure stands at "
        f"the value that it counts as.{_sampled(results, metric)}",
        results.stamp,
    )


def _rank_counts(results: TaskResults, metric: str) -> np.ndarray:
    counts = results.grid("case_ranks", "method", "rank", "cases", metric=metric)
    return counts.loc[results.ranked].to_numpy(float)


def _heat_map(results: TaskResults, metric: str) -> Figure:
    counts = _rank_counts(results, metric)
    count = len(counts)
    chart = Rows(results.ranked, 32, 13 * count + 100 * (count < 12))
    axis = chart.rank_axis(count, grid=False)
    cell, shares = axis(2) - axis(1), counts / counts.max()
    by_shade = defaultdict(list)
    for row, rank in zip(*np.nonzero(counts), strict=True):
        box = axis(rank + 0.5), chart.top + row * chart.step, cell - 1.5, chart.step - 1.5
        by_shade[svg.shade(np.ceil(shares[row, rank] * 24) / 24)].append(box)
    chart.boxes([(chart.left, chart.top, cell * count - 1.5, chart.step * count - 1.5)], "#f8fafc")
    for colour, boxes in by_shade.items():
        chart.boxes(boxes, colour)
    is_numbered = svg.text_width(f"{counts.max():,.0f}") < cell - 2
    if is_numbered:
        for row, rank in zip(*np.nonzero(counts), strict=True):
            ink, text = svg.ink_on(shares[row, rank]), f"{counts[row, rank]:,.0f}"
            chart.text(axis(rank + 1) - 1, chart.y(row) - 1, text, fill=ink, font_size=10.5)
    return chart.figure(
        f"heat_{results.file_name(metric)}",
        f"Ranks on each case's {metric_title(metric, inside=True)}",
        "The number of cases on which a method takes each rank. Where it fails any label, it "
        "ranks last."
        + _ONE_RUN * results.has_runs
        + ("" if is_numbered else f" The darkest cell has {counts.max():,.0f}."),
        results.stamp,
    )


def _podium(results: TaskResults, metric: str) -> Figure:
    names, looks = results.ranked, svg.styles(results.ranked)
    places = min(len(names), _MOST_PLACES)
    values, ranks = (
        results.grid("dots", "method", "line", column, metric=metric).loc[names].to_numpy(float)
        for column in ("value", "rank")
    )
    canvas = Canvas(WIDTH, _FLOOR)
    axis = Axis.around(values[ranks <= places], _FLOOR, 6)
    _value_axis(canvas, axis, metric_title(metric))
    place_width = (WIDTH - _LEFT) / places
    slot = place_width / (len(looks) + 1)
    look_of = np.minimum(np.arange(len(names)), len(looks) - 1)
    xs = _LEFT + (ranks - 1) * place_width + (look_of[:, None] + 1) * slot
    for look, (_, colour, _) in reversed(list(enumerate(looks))):
        lines = []
        for case in np.flatnonzero(look_of[ranks.argmin(axis=0)] == look):
            order = np.argsort(xs[:, case], kind="stable")
            shown = order[ranks[order, case] <= places]
            lines.append([(xs[each, case], axis(values[each, case])) for each in shown])
        canvas.lines(lines, colour, 0.7, opacity=0.3)
    for look, (_, colour, _) in enumerate(looks):
        own = (look_of == look)[:, None] & (ranks <= places)
        canvas.dots(zip(xs[own], map(axis, values[own]), strict=True), colour, 3.6)
    counts = _rank_counts(results, metric)
    # The methods that share a look share a bar too, which is their mean.
    means = [counts[look_of == look, :places].mean(axis=0) for look in range(len(looks))]
    _podium_bars(canvas, np.array(means) / counts[0].sum(), [colour for _, colour, _ in looks])
    svg.legend(canvas, names)
    return canvas.figure(
        f"podium_{results.file_name(metric)}",
        f"Podium of {metric_title(metric, inside=True)}",
        "A line is one case, from its best method down. The bars give the share of cases "
        "on which a method takes each place. Within a place, methods stand in the key's order."
        + " The grey bar is the mean of the others." * (len(names) > len(looks))
        + _sampled(results, metric),
        results.stamp,
    )


def _value_axis(canvas: Canvas, axis: Axis, title: str) -> None:
    for y, text in axis.ticks():
        canvas.lines([[(_LEFT, y), (canvas.width, y)]], GRID)
        canvas.text(_LEFT - 5, y, text, "end", fill=SOFT, font_size=10.5)
    middle = (axis.start + axis.stop) / 2
    canvas.text(
        7, middle, svg.short_labels([title])[0], fill=SOFT, transform=f"rotate(-90 7 {middle})"
    )


def _podium_bars(canvas: Canvas, shares: np.ndarray, colours: list[str]) -> None:
    """Under each place, a bar for each colour. `shares` is by colour and place."""
    edges, base = np.linspace(_LEFT, canvas.width, shares.shape[1] + 1), _FLOOR + 54
    slot, top = (edges[1] - edges[0]) / (len(colours) + 1), np.ceil(10 * shares.max()) / 10
    canvas.lines([[(x, 6), (x, base)] for x in edges[:-1]], GRID)
    for look, (colour, heights) in enumerate(zip(colours, 40 * shares / top, strict=True)):
        lefts = edges[:-1] + (look + 0.6) * slot
        bars = zip(lefts, heights, strict=True)
        canvas.boxes([(x, base - height, 0.8 * slot, height) for x, height in bars], colour)
    canvas.lines([[(_LEFT, base), (canvas.width, base)]], GREY)
    for y, text in ((base, "0"), (base - 40, f"{top:.0%}")):
        canvas.text(_LEFT - 5, y, text, "end", fill=SOFT, font_size=10.5)
    for place, x in enumerate((edges[:-1] + edges[1:]) / 2, 1):
        canvas.text(x, base + 12, f"Place {place}", fill=SOFT, font_size=10.5)
    canvas.height = base + 24
