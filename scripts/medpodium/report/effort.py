"""How each network learnt, and how long each method took."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medpodium.report import svg
from medpodium.report.results import TaskResults
from medpodium.report.svg import AMBER, BLUE, GREY, GRID, INK, SOFT, WIDTH, Axis, Canvas, Figure
from medpodium.report.table import Column, Table, number_column, text_column
from medpodium.report.words import decimals, number

_MOST_POINTS = 200  # of one line
_TOP, _FLOOR = 22, 150
_LOOKS = {
    "training_loss": (BLUE, "none"),
    "validation_loss": (AMBER, "5 3"),
    "validation_score": (AMBER, "5 3"),
}
_PANELS = {"Loss": ["training_loss", "validation_loss"], "Validation score": ["validation_score"]}
_QUANTILES = {"Median": 0.5, "95th percentile": 0.95, "Longest": 1}


def learning_curves(results: TaskResults) -> Iterator[Figure]:
    # Numbered by name, so that a file keeps its method when ranks change.
    numbers = {name: count for count, name in enumerate(sorted(results.curves), 1)}
    for name in filter(numbers.__contains__, results.methods):
        curves, canvas = results.curves[name], Canvas(WIDTH, _FLOOR + 56)
        values = pd.concat(curves)
        panels = [title for title, shown in _PANELS.items() if values[shown].count().any()]
        for place, title in enumerate(panels):
            left, right = (side * WIDTH / len(panels) for side in (place, place + 1))
            _panel(canvas, curves, title, left + 46, right - 10)
        _key(canvas, name)
        caption = (
            "A line for each fold and run. Validation cases are set aside from the training "
            "cases, and are never those that the network is scored on."
        )
        yield canvas.figure(
            f"learning_{numbers[name]}", f"Training of {name}", caption, results.stamp
        )


def _panel(
    canvas: Canvas, curves: list[pd.DataFrame], title: str, left: float, right: float
) -> None:
    values = pd.concat(curves)
    x = Axis.around(values["epoch"], left, right)
    y = Axis.around(values[_PANELS[title]].to_numpy().ravel(), _FLOOR, _TOP)
    canvas.text(left, 8, title, "start", font_weight="bold")
    for height, text in y.ticks(5):
        canvas.lines([[(left, height), (right, height)]], GRID)
        canvas.text(left - 5, height, text, "end", fill=SOFT, font_size=10.5)
    canvas.lines([[(left, _FLOOR), (right, _FLOOR)]], GREY)
    for across, text in x.ticks(5):
        if float(text.replace(",", "").replace("−", "-")).is_integer():
            canvas.text(across, _FLOOR + 11, text.partition(".")[0], fill=SOFT, font_size=10.5)
    canvas.text((left + right) / 2, _FLOOR + 26, "Epoch", fill=SOFT)
    for column in _PANELS[title]:
        for curve in curves:
            _line(canvas, curve[np.isfinite(curve[column])], column, x, y)


def _line(canvas: Canvas, curve: pd.DataFrame, column: str, x: Axis, y: Axis) -> None:
    colour, dashes = _LOOKS[column]
    points = np.column_stack([curve["epoch"].map(x), curve[column].map(y)])
    spread = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).astype(int)
    shown = points[np.union1d(spread, np.flatnonzero(curve["kept"]))]
    if len(shown) > 1:
        canvas.lines([map(tuple, shown)], colour, 1.3, stroke_dasharray=dashes, opacity=0.8)
    else:
        canvas.dots(map(tuple, shown), colour, 4)
    if column != "training_loss":
        canvas.dots(map(tuple, points[curve["kept"]]), INK, 5.5)


def _key(canvas: Canvas, name: str) -> None:
    y = _FLOOR + 46
    for x, text, column in [
        (0, "training", "training_loss"),
        (80, "validation", "validation_loss"),
    ]:
        colour, dashes = _LOOKS[column]
        canvas.lines([[(x, y), (x + 21, y)]], colour, 2, stroke_dasharray=dashes)
        canvas.text(x + 26, y, text, "start")
    canvas.dots([(174, y)], INK, 5.5)
    canvas.text(182, y, "epoch kept", "start")
    canvas.text(WIDTH - 10, y, svg.short_labels([name], 15)[0], "end", name, fill=SOFT)


def times(results: TaskResults) -> Iterator[Table]:
    names = [name for name in results.methods if name in results.times]
    if not names:
        return
    columns = [text_column("Method", names, "name")]
    for title, share in _QUANTILES.items():
        seconds = [float(np.quantile(results.times[name], share)) for name in names]
        texts = [number(each, decimals([each])) for each in seconds]
        columns.append(Column(title, seconds, texts, subtitle="seconds", direction=-1))
    columns.append(number_column("Cases timed", [len(results.times[name]) for name in names], 0))
    caption = (
        "By the clock, on a machine that may have run other jobs meanwhile. Time ranks nobody."
    )
    yield Table("times", "Time for a case", caption, columns, is_exported=False)
