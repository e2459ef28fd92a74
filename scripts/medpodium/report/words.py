"""Numbers, names and lists as a reader sees them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from medpodium.config.metrics import known_metric

BLANK = "–"
_QUANTITIES = {
    "value": "Value",
    "rank": "Rank",
    "rank_sum": "Rank sum",
    "mean_rank": "Mean rank",
    "median_rank": "Median rank",
    "median": "Median",
    "share_beaten": "Share of rivals beaten",
}
_KEEP_CAPITAL = ("Dice", "Hausdorff", "Euler", "Betti")


def metric_title(name: str, inside: bool = False) -> str:
    """A metric's or quantity's title with its unit: as a heading, or `inside` a sentence."""
    metric = known_metric(name)
    if not metric and name not in _QUANTITIES:
        return name
    title = metric.title if metric else _QUANTITIES[name]
    first = title.split()[0]
    if inside and first.isalpha() and first.istitle() and first not in _KEEP_CAPITAL:
        title = title[0].lower() + title[1:]
    unit = name.casefold().rstrip(")]")[-2:]
    return f"{title} ({unit})" if metric and unit in ("mm", "px") else title


def decimals(values: Iterable[float]) -> int:
    """Decimals for a column: at least three figures, and one more where rounding would mislead."""
    distinct = np.unique([value for value in values if math.isfinite(value)])
    if not distinct.any():
        return 3
    smallest, largest = np.abs(distinct).min(), np.abs(distinct).max()
    usual = max(2 - math.floor(math.log10(largest)), 3 if largest <= 1 else 2 * int(smallest < 1e3))
    # Two scores that differ should not look the same, nor one that is not perfect look it.
    apart = np.union1d(distinct, [1.0]) if largest <= 1 else distinct
    return usual + (len({f"{value:.{usual}f}" for value in apart}) < len(apart))


def number(value: float, places: int, signed: bool = False) -> str:
    if not math.isfinite(value):
        return BLANK
    sign = "+" if signed and value > 0 else ""
    is_extreme = abs(value) >= 1e12 or places > 9
    return sign + (f"{value:.3g}" if is_extreme else f"{value:z,.{places}f}").replace("-", "−")


def span(low: float, high: float, places: int) -> str:
    """An interval. With a negative end, a dash would read as a minus."""
    if not (math.isfinite(low) and math.isfinite(high)):
        return ""
    return (" to " if low < 0 else "–").join(number(end, places) for end in (low, high))


def p_value(p: float) -> str:
    """Two figures, or as many as it takes to stay on the right side of 0.05."""
    if p < 0.001:
        return "< 0.001"
    return next(
        text
        for figures in range(2, 18)
        if (float(text := f"{p:#.{figures}g}") < 0.05) == (p < 0.05)
    )


def p_phrase(p: float, relation: str = "=") -> str:
    text = p_value(p) if p < 0.001 else f"{relation} {p_value(p)}"
    return f"p {text}".replace(" ", "\xa0")


def plural(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def listing(words: Sequence[str], most: int = 100, joint: str = "and") -> str:
    """`a, b and c`, or past `most` words, the first few and a count of the others."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} others"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
