"""Confusion matrices and ROC curves."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from medpodium.config.tasks import Classification
from medpodium.report import svg
from medpodium.report.results import TaskResults
from medpodium.report.svg import GREY, GRID, SOFT, WIDTH, Axis, Canvas, Figure
from medpodium.report.words import decimals, number, plural

_MOST_CELLS = 2500  # over all matrices of a task
_MOST_ROC_CLASSES = 12


def class_figures(results: TaskResults) -> Iterator[Figure]:
    if not isinstance(results.task, Classification):
        return
    classes = results.task.classes
    if len(classes) ** 2 <= _MOST_CELLS:
        yield _confusion(results, classes)
    curves = results.tables["roc"]
    for count, name in enumerate(curves["class"].unique()[:_MOST_ROC_CLASSES], 1):
        yield _roc(results, name, "roc" if len(classes) == 2 else f"roc_{count}")


def _confusion(results: TaskResults, classes: list[str]) -> Figure:
    names = results.methods[: _MOST_CELLS // len(classes) ** 2]
    has_failures = bool(results.rows("confusion", predicted="")["cases"].any())
    columns = [*classes, ""] if has_failures else classes
    labels = svg.short_labels([name or "failed" for name in columns], 22)
    largest = max(map(_count, results.tables["confusion"]["cases"]), key=len)
    left = max(map(svg.text_width, labels)) + 8
    fitting = (WIDTH - left) / 2 - 16
    cell = max(svg.text_width(largest) + 12, min(fitting / len(columns), 80), 28)
    is_slanted = left - 8 > cell + 8
    size = (
        cell * len(columns) + 16,
        24 + 30 * len(classes) + (0.72 * left + 20 if is_slanted else 30),
    )
    is_small = len(names) <= 6 and left + 2 * size[0] <= WIDTH + 1
    across = min(len(names), 2 if is_small else max(int((2 * WIDTH - left) // size[0]), 1))
    canvas = Canvas(left + across * size[0], math.ceil(len(names) / across) * size[1])
    titles = svg.short_labels(names, max(int(size[0] / 7.2), 12), results.methods)
    for place, (name, title) in enumerate(zip(names, titles, strict=True)):
        x, y = left + place % across * size[0], place // across * size[1] + 22
        canvas.text(x + cell * len(columns) / 2, y - 12, title, whole=name, font_weight="bold")
        counts = results.grid("confusion", "truth", "predicted", "cases", method=name)
        _matrix(canvas, counts.loc[classes, columns], x, y, cell)
        for row, label in enumerate(labels[: len(classes)] if place % across == 0 else []):
            canvas.text(x - 6, y + 30 * row + 14, label, "end", classes[row], fill=SOFT)
        for column, label in enumerate(labels):
            _heading(
                canvas, x + (column + 0.5) * cell, y + 30 * len(classes) + 8, label, is_slanted
            )
    caption = "Rows are true classes, and columns predicted ones. Shade is the share of the row."
    caption += " Several runs give their mean." * results.has_runs
    if len(names) < len(results.methods):
        caption += f" Only the first {plural(len(names), 'method')} fit."
    return canvas.figure("confusion", "Confusion matrices", caption, results.stamp)


def _count(cases: float) -> str:
    """A mean over runs need not be whole."""
    return f"{cases:,.{0 if float(cases).is_integer() else 1}f}"


def _matrix(canvas: Canvas, counts: pd.DataFrame, x: float, y: float, cell: float) -> None:
    cases = counts.to_numpy(float)
    shares = cases / np.maximum(cases.sum(axis=1, keepdims=True), 1)
    for (row, column), share in np.ndenumerate(shares):
        left, top = x + column * cell, y + row * 30
        canvas.boxes([(left, top, cell - 1.5, 28.5)], svg.shade(share))
        text = _count(cases[row, column])
        canvas.text(left + cell / 2 - 1, top + 14, text, fill=svg.ink_on(share))


def _heading(canvas: Canvas, x: float, y: float, label: str, is_slanted: bool) -> None:
    if is_slanted:
        turn = f"rotate(-45 {x:.1f} {y:.1f})"
        canvas.text(x, y, label, "end", fill=SOFT, font_size=10.5, transform=turn)
    else:
        canvas.text(x, y, label, fill=SOFT, font_size=10.5)


def _roc(results: TaskResults, name: str, file_name: str) -> Figure:
    curves = dict(list(results.rows("roc", **{"class": name}).groupby("method", sort=False)))
    canvas = Canvas(WIDTH, 262)
    x, y = Axis(0, 1, 46, 266), Axis(0, 1, 226, 6)
    for (across, text), (up, _) in zip(x.ticks(), y.ticks(), strict=True):
        canvas.lines([[(across, y(0)), (across, y(1))], [(x(0), up), (x(1), up)]], GRID)
        canvas.text(across, y(0) + 11, text, fill=SOFT, font_size=10.5)
        canvas.text(x(0) - 6, up, text, "end", fill=SOFT, font_size=10.5)
    canvas.lines([[(x(0), y(0)), (x(1), y(1))]], GREY, stroke_dasharray="1 3")
    canvas.text(x(0.5), y(0) + 28, "1 − specificity", fill=SOFT)
    canvas.text(7, y(0.5), "Sensitivity", fill=SOFT, transform=f"rotate(-90 7 {y(0.5)})")
    looks = svg.styles(list(curves))
    for place, curve in reversed(list(enumerate(curves.values()))):
        _, colour, dashes = looks[min(place, len(looks) - 1)]
        points = zip(map(x, curve["fpr"]), map(y, curve["tpr"]), strict=True)
        canvas.lines([points], colour, 0.7 if colour == GREY else 2, stroke_dasharray=dashes)
    _roc_key(canvas, results, name, looks)
    caption = "The dotted diagonal is guessing. A method that gives no probabilities has no curve."
    caption += " Several runs give their mean curve." * results.has_runs
    title = "ROC curves" if results.positive_class else f"ROC curves: {name} against the rest"
    return canvas.figure(file_name, title, caption, results.stamp)


def _roc_key(
    canvas: Canvas, results: TaskResults, name: str, looks: list[tuple[str, str, str]]
) -> None:
    by_class = results.rows("labels", metric="auroc", label=name).set_index("method")["value"]
    areas = results.board.get("auroc", by_class) if results.positive_class else by_class
    labels = svg.short_labels([method for method, _, _ in looks], 18, results.methods)
    for place, (label, (method, colour, dashes)) in enumerate(zip(labels, looks, strict=True)):
        y = 14 + 31 * place
        canvas.lines([[(278, y), (302, y)]], colour, 2.5, stroke_dasharray=dashes)
        canvas.text(308, y, label, "start", method)
        canvas.width = max(canvas.width, 308 + svg.text_width(label))
        if method in areas:
            area = f"AUROC {number(areas[method], decimals(areas))}"
            canvas.text(308, y + 13, area, "start", fill=SOFT, font_size=10)
