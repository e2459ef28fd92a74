"""How per-case values and ranks are spread: the data of box, podium and heat-map figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medpodium.rank.frames import stack
from medpodium.rank.measures import CaseMeasure
from medpodium.rank.runs import Runs
from medpodium.rank.sheet import Sheet
from medpodium.rank.standings import Standings, padded, rank_counts

MOST_DOTS = 200


def spread_tables(standings: Standings, seed: int) -> dict[str, pd.DataFrame]:
    field = standings.field
    boxes, dots, counts = [], [], []
    for metric in field.shown:
        measure = field.measures[metric]
        if not isinstance(measure, CaseMeasure) or not measure.sign:
            continue
        values = measure.case_values(field.sheet.runs)
        applies = ~np.isnan(values[0])
        values, failed = values[:, applies], measure.failed.any(axis=1)[:, applies]
        for method, name in standings.methods():
            boxes.append((metric, name, *_box(values[field.sheet.runs.of(method)])))
        values, failed = _one_run_each(field.sheet, seed, values, failed)
        ranked = field.sheet.ranked
        ranks = measure.ranks(Runs([1] * ranked), values[:ranked], failed[:ranked])
        dots += [(metric, *block) for block in _dots(standings, values, ranks, seed)]
        counts += [(metric, *block) for block in rank_counts(standings, ranks.astype(int))]
    return {
        "boxes": stack("metric method cases mean min low q25 median q75 high max", boxes),
        "dots": stack("metric line method value rank", dots).astype({"rank": "Int64"}),
        "case_ranks": stack("metric method rank cases", counts),
    }


def _one_run_each(sheet: Sheet, seed: int, *arrays: np.ndarray) -> list[np.ndarray]:
    """Arrays by run and case as arrays by method and case, with a run drawn for each case."""
    if not sheet.runs.several:
        return list(arrays)
    random, shape = np.random.default_rng([seed, 3]), (len(sheet.methods), arrays[0].shape[1])
    drawn = sheet.runs.starts[:, None] + random.integers(sheet.runs.counts[:, None], size=shape)
    return [np.take_along_axis(array, drawn, axis=0) for array in arrays]


def _box(values: np.ndarray) -> tuple:
    """Tukey's box of all runs' values. Whiskers end at the last values within 1.5 boxes of it."""
    least, q25, median, q75, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    reach = 1.5 * (q75 - q25)
    low = values.min(where=values >= q25 - reach, initial=q25)
    high = values.max(where=values <= q75 + reach, initial=q75)
    return values.shape[1], values.mean(), least, low, q25, median, q75, high, most


def _dots(
    standings: Standings, values: np.ndarray, ranks: np.ndarray, seed: int
) -> Iterator[tuple]:
    """One sample of cases for all methods, numbered by value so that no number names a case."""
    sample = np.random.default_rng([seed, 2]).permutation(values.shape[1])[:MOST_DOTS]
    sample = sample[np.lexsort(values[::-1, sample])]
    order = standings.full_order
    names = standings.names(order)
    for line, case in enumerate(sample, 1):
        yield line, names, values[order, case], padded(ranks[:, case], standings.field)[order]
