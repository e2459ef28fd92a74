"""A canvas that writes SVG. Figures need few shapes, and so take a millisecond each to draw."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from medpodium.report.words import number

INK, SOFT, GRID, GREY, BLUE, AMBER = (
    "#17222f",
    "#566373",
    "#e6eaef",
    "#a9b4c2",
    "#0072b2",
    "#d55e00",
)
SKY = "#9ccdea"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = (BLUE, "#e69f00", "#009e73", AMBER, "#cc79a7", "#56b4e9")
DASHES = ("none", "7 3", "2 3", "8 3 2 3", "4 3", "12 3")
WIDTH = 430  # of a figure that shares a row with another
SIZE = 11.5
_WIDE = 780  # of one with many methods
_LONGEST_LABEL = 30

Point = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    caption: str
    svg: Markup
    is_wide: bool


class Canvas:
    """Shapes in pixels from the top left. Keyword options are SVG's attributes."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._parts: list[str] = []

    def add(self, tag: str, content: str = "", /, **attributes: object) -> None:
        pairs = "".join(
            f' {name.replace("_", "-")}="{_short(value) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
        )
        self._parts.append(f"<{tag}{pairs}>{content}</{tag}>" if content else f"<{tag}{pairs}/>")

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        whole: str = "",
        **style: object,
    ) -> None:
        """Text centred on `y`. Where it is cut short, hovering over it shows the `whole`."""
        hint = f"<title>{_xml(whole)}</title>" if whole and whole != text else ""
        if anchor != "middle":
            style["text_anchor"] = anchor
        self.add("text", _xml(text) + hint, x=float(x), y=y + 4.0, **style)

    def slanted(self, x: float, y: float, text: str, whole: str = "", angle: int = 45) -> None:
        """A column's heading, which rises to the right."""
        turn = f"rotate(-{angle} {_short(x)} {_short(y)})"
        self.text(x, y, text, "start", whole, transform=turn)

    def lines(
        self, lines: Iterable[Iterable[Point]], colour: str, width: float = 1, **style: object
    ) -> None:
        if path := "".join(map(_path, lines)):
            self.add("path", d=path, fill="none", stroke=colour, stroke_width=width, **style)

    def dots(self, points: Iterable[Point], colour: str, size: float, **style: object) -> None:
        """Round dots of one diameter, as strokes of no length, which take the fewest bytes."""
        if path := "".join(dict.fromkeys(f"M{_short(x)} {_short(y)}h0" for x, y in points)):
            self.add(
                "path", d=path, stroke=colour, stroke_width=size, stroke_linecap="round", **style
            )

    def boxes(self, boxes: Iterable[Sequence[float]], fill: str, **style: object) -> None:
        """Rectangles, each as its left, top, width and height."""
        path = "".join("M{0} {1}h{2}v{3}h-{2}z".format(*map(_short, box)) for box in boxes)
        if path:
            self.add("path", d=path, fill=fill, **style)

    def area(self, points: Iterable[Point], fill: str, **style: object) -> None:
        self.add("path", d=_path(points) + "z", fill=fill, **style)

    def markup(self, title: str, stamp: str = "") -> Markup:
        if stamp:
            self.width = max(self.width, text_width(stamp))
            self.height += 16
            self.text(0, self.height - 8, stamp, "start", font_size=10, fill=SOFT)
        width, height = math.ceil(self.width), math.ceil(self.height)
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{_xml(title)}" fill="{INK}" '
            f'font-family="Helvetica, Arial, sans-serif" font-size="{SIZE}" text-anchor="middle" '
            f'stroke-linejoin="round">{"".join(self._parts)}</svg>'
        )

    def figure(self, name: str, title: str, caption: str, stamp: str) -> Figure:
        return Figure(name, title, caption, self.markup(title, stamp), self.width > 1.25 * WIDTH)


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `stop`."""

    low: float
    high: float
    start: float
    stop: float

    @classmethod
    def around(cls, values: Iterable[float], start: float, stop: float) -> "Axis":
        finite = [value for value in values if math.isfinite(value)] or [0, 1]
        low, high = min(finite), max(finite)
        is_flat = high - low <= 1e-9 * abs(high)
        margin = (abs(high) or 1) / 20 if is_flat else (high - low) * 0.04
        return cls(low - margin, high + margin, start, stop)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.stop - self.start)

    def ticks(self, most: int = 7) -> list[tuple[float, str]]:
        """Round values, each as its pixel and its text."""
        rough = (self.high - self.low) / most
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        places = max(0, -math.floor(math.log10(step) + 1e-9))
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self(count * step), number(count * step, places)) for count in steps]


class Rows(Canvas):
    """A chart with a named row for each method, and a plot area to the right of the names."""

    def __init__(
        self,
        names: Sequence[str],
        step: float = 26,
        least_width: float = 240,
        top: float = 6,
        margin: float = 14,
    ) -> None:
        labels = short_labels(names)
        self.left = max(map(text_width, labels)) + 12
        self.top, self.step = top, step if len(names) <= 12 else min(step, 19)
        self.right = max((WIDTH if len(names) <= 12 else _WIDE) - margin, self.left + least_width)
        self.bottom = top + self.step * len(names)
        super().__init__(self.right + margin, self.bottom + 4)
        for row, (label, name) in enumerate(zip(labels, names, strict=True)):
            self.text(self.left - 9, self.y(row), label, "end", name)

    def y(self, row: float) -> float:
        return self.top + (row + 0.5) * self.step

    def axis(self, ticks: list[tuple[float, str]], title: str, grid: bool = True) -> None:
        if grid:
            self.lines([[(x, self.top), (x, self.bottom)] for x, _ in ticks], GRID)
            self.lines([[(self.left, self.bottom), (self.right, self.bottom)]], GREY)
        for x, text in ticks:
            self.text(x, self.bottom + 11, text, fill=SOFT, font_size=10.5)
        self.text((self.left + self.right) / 2, self.bottom + 28, title, fill=SOFT)
        self.height = self.bottom + 38

    def rank_axis(self, count: int, grid: bool = True) -> Axis:
        axis = Axis(0.5, count + 0.5, self.left, self.right)
        self.axis([(axis(rank), str(rank)) for rank in rank_ticks(count)], "Rank", grid)
        return axis


def rank_ticks(count: int) -> list[int]:
    return list(range(1, count + 1)) if count <= 16 else [1, *range(5, count + 1, 5)]


def legend(canvas: Canvas, methods: Sequence[str]) -> None:
    """Add a key to the methods' colours under the figure."""
    x, y, entries = 0.0, canvas.height + 8, styles(methods)
    labels = short_labels([name for name, _, _ in entries], among=methods)
    for label, (name, colour, _) in zip(labels, entries, strict=True):
        width = 14 + text_width(label)
        if x and x + width > canvas.width:
            x, y = 0, y + 17
        canvas.boxes([(x, y - 5, 10, 10)], colour)
        canvas.text(x + 14, y, label, "start", name)
        canvas.width = max(canvas.width, x + width)
        x += width + 12
    canvas.height = y + 12


def styles(methods: Sequence[str]) -> list[tuple[str, str, str]]:
    """A legend's entries. The first few methods have their own look, and the rest share one."""
    entries = list(zip(methods, COLOURS, DASHES, strict=False))
    if rest := methods[len(entries) :]:
        entries.append((rest[0] if len(rest) == 1 else f"{len(rest)} others", GREY, "none"))
    return entries


def shade(share: float) -> str:
    """From near white to navy. Lightness alone carries the value."""
    pale, dark = (240, 246, 251), (10, 66, 120)
    return "#" + "".join(
        f"{round(a + (b - a) * share):02x}" for a, b in zip(pale, dark, strict=True)
    )


def ink_on(share: float) -> str:
    return "#fff" if share > 0.55 else INK


def short_labels(
    names: Sequence[str], longest: int = _LONGEST_LABEL, among: Sequence[str] = ()
) -> list[str]:
    """Long names cut short, but never so that two of them, or of those `among`, look the same."""
    alike: dict[str, list[str]] = defaultdict(list)
    half = (longest - 1) // 2
    for name in dict.fromkeys([*names, *among]):
        alike[name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"].append(name)
    labels: dict[str, str] = {}
    for label, group in alike.items():
        texts = [label] if len(group) == 1 else _where_they_differ(group, longest)
        labels |= dict(zip(group, texts, strict=True))
    return [labels[name] for name in names]


def _where_they_differ(names: list[str], longest: int) -> list[str]:
    head = longest // 3
    shared = sum(1 for _ in takewhile(lambda row: len(set(row)) == 1, zip(*names, strict=False)))
    start = max(shared - head, head)
    for stop in range(start + longest - head - 2, max(map(len, names))):
        labels = [f"{name[:head]}…{name[start:stop]}" + "…" * (len(name) > stop) for name in names]
        if len(set(labels)) == len(names):
            return labels
    return [f"{name[:head]}…{name[start:]}" for name in names]


def text_width(text: str) -> float:
    """A little over the width in Helvetica."""
    return SIZE * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "mwMW…%@" or east_asian_width(letter) in "WF":
        return 1
    if letter in " .,:;'()-/fijlrtI":
        return 0.33
    return 0.75 if letter.isupper() else 0.58


def _xml(text: str) -> str:
    """XML has no way to write a control character."""
    return str(escape("".join(letter if letter.isprintable() else " " for letter in text)))


def _short(value: float) -> str:
    return f"{value:z.1f}".removesuffix(".0")


def _path(points: Iterable[Point]) -> str:
    return "M" + " ".join(f"{_short(x)} {_short(y)}" for x, y in points)
