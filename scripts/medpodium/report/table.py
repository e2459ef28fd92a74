"""A table for readers, which the page, CSV and LaTeX each write in their own way."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from medpodium.report.words import BLANK, decimals, number, span

_MOST_COLUMNS = 12  # beyond which a table is cut into parts, to fit on paper
_MOST_LATEX_ROWS = 20
_FORMULA = r"^(?=\s*[=+\-@])"
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ these would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
        "±": r"$\pm$",
        "²": "$^2$",
        "\xa0": "~",
    }
)


@dataclass(frozen=True)
class Column:
    title: str
    values: Sequence[Any]  # what sorts, and what CSV holds
    texts: Sequence[str]
    kind: str = "number"  # or text, or name: what tells the rows apart
    under: Sequence[str] = ()  # a second line for each cell
    subtitle: str = ""
    direction: int = 0  # 1 where more is better, -1 where less is
    decides: bool = False
    further: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # CSV's form of `under`

    def sort_key(self, row: int) -> str:
        value = self.values[row]
        if self.kind != "number":
            return str(value)
        return f"{value:.10g}" if math.isfinite(value) else ""


def text_column(title: str, values: Iterable[str], kind: str = "text", **options: Any) -> Column:
    values = list(values)
    return Column(title, values, values, kind, **options)


def number_column(
    title: str,
    values: Iterable[Any],
    places: int | None = None,
    bounds: tuple[Iterable[Any], Iterable[Any]] | None = None,
    signed: bool = False,
    **options: Any,
) -> Column:
    """A column of numbers, each with its interval if `bounds` gives the low and high ends."""
    numbers = floats(values)
    places = decimals(numbers) if places is None else places
    if bounds:
        low, high = map(floats, bounds)
        options["under"] = [span(*ends, places) for ends in zip(low, high, strict=True)]
        options["further"] = {"low": low, "high": high}
    return Column(title, numbers, [number(each, places, signed) for each in numbers], **options)


def floats(values: Iterable[Any]) -> list[float]:
    return [math.nan if pd.isna(value) else float(value) for value in values]


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    caption: str
    columns: list[Column]
    breaks: Sequence[int] = ()  # rows that start a new block, such as a tier
    is_exported: bool = True  # not where it differs between two runs on the same inputs

    @property
    def length(self) -> int:
        return len(self.columns[0].values)

    def parts(self) -> list[list[Column]]:
        """The columns in blocks that each repeat those up to the rows' names."""
        start = 1 + [column.kind for column in self.columns].index("name")
        keys, rest = self.columns[:start], self.columns[start:]
        count = max(math.ceil(len(rest) / (_MOST_COLUMNS - start)), 1)
        size = math.ceil(len(rest) / count)
        return [keys + rest[part * size : (part + 1) * size] for part in range(count)]


def as_frame(table: Table, stamp: str) -> pd.DataFrame:
    """The table with its numbers unrounded, for CSV."""
    series = []
    for column in table.columns:
        series.append(pd.Series(column.values, name=column.title))
        series += [
            pd.Series(values, name=f"{column.title} {name}")
            for name, values in column.further.items()
        ]
    if stamp:
        series.append(pd.Series([stamp] * table.length, name="Note"))
    return without_formulas(pd.concat(series, axis="columns"))


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run."""

    def defuse(cell: object) -> object:
        return re.sub(_FORMULA, "'", cell) if isinstance(cell, str) else cell

    columns = [
        cells if pd.api.types.is_numeric_dtype(cells) else cells.map(defuse)
        for _, cells in frame.items()
    ]
    return pd.concat(columns, axis="columns").rename(columns=defuse)


def as_latex(table: Table, context: str, stamp: str) -> str:
    """One `table` float, or as many as it takes for each to fit a page."""
    lines, note = [r"% Needs \usepackage{booktabs,graphicx}."], table.caption
    for columns, start in product(table.parts(), range(0, table.length, _MOST_LATEX_ROWS)):
        caption = " ".join(filter(None, [f"{context}: {table.title}.", note, stamp]))
        rows = range(start, min(start + _MOST_LATEX_ROWS, table.length))
        lines += [
            r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex(caption)}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_tabular(columns, rows, table.breaks),
            r"}\end{table}",
        ]
        note = "Continued."
    return "\n".join([*lines, ""])


def _tabular(columns: list[Column], rows: range, breaks: Sequence[int]) -> list[str]:
    aligned = "".join("r" if column.kind == "number" else "l" for column in columns)
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule"]
    lines += _latex_rows([(column.title, column.subtitle) for column in columns])
    for row in rows:
        lines += [r"\midrule"] if row == rows[0] or row in breaks else []
        lines += _latex_rows(
            [(each.texts[row], each.under[row] if each.under else "") for each in columns]
        )
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _latex_rows(cells: list[tuple[str, str]]) -> list[str]:
    first = " & ".join(latex(text or BLANK) for text, _ in cells) + r" \\"
    if not any(under for _, under in cells):
        return [first]
    small = (rf"{{\tiny {latex(under)}}}" if under else "" for _, under in cells)
    return [first, " & ".join(small) + r" \\"]


def latex(text: str) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text).translate(_LATEX)
