"""Scores by label, run, subgroup and fold. A failure keeps its price in the whole task."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from medpodium.config.metrics import METRICS, Scale, without_unit
from medpodium.io.errors import InputError, suggestion
from medpodium.io.tables import is_blank
from medpodium.rank.draws import Patients
from medpodium.rank.engine import Engine, Outcome
from medpodium.rank.field import Field
from medpodium.rank.frames import stack
from medpodium.rank.intervals import student
from medpodium.rank.measures import CaseMeasure
from medpodium.rank.standings import Standings, padded, scores_of
from medpodium.rank.sums import mean_over_labels, quotient

MOST_SUBGROUPS = 100
# A column of numbers with more values than this is a quantity, not a code, and is cut into bands.
_MOST_CODES = 10
_BANDS = 4


def label_table(standings: Standings) -> pd.DataFrame:
    """Each label's score, and the standard deviation over cases where there is one."""
    field, patients = standings.field, standings.patients
    labels = field.answers.classes if field.answers else field.sheet.labels
    by_label = Engine(field, patients, [], field.shown).by_label(patients.each_once())
    blocks = []
    for method, name in standings.methods():
        own = field.sheet.runs.of(method)
        for metric in field.shown:
            measure = field.measures[metric]
            scores, deviation = by_label[measure][own], np.full(len(labels), np.nan)
            if scores.shape[1] == len(labels) and labels != [""]:
                if isinstance(measure, CaseMeasure):
                    deviation = np.mean([_deviation(run) for run in measure.values[own]], axis=0)
                blocks.append((name, labels, metric, scores[..., 0].mean(axis=0), deviation))
    return stack("method label metric value sd", blocks)


def run_table(standings: Standings) -> pd.DataFrame:
    """Each run's own scores, for the methods that have several."""
    sheet, blocks = standings.field.sheet, []
    for method, name in standings.methods():
        own, scores = sheet.runs.of(method), standings.observed.run_scores
        for metric in scores if sheet.runs.counts[method] > 1 else ():
            blocks.append((name, sheet.run_names[own], metric, scores[metric][own, 0]))
    return stack("method run metric value", blocks)


def _deviation(rows: np.ndarray) -> np.ndarray:
    """Each row's sample standard deviation, without its NaN."""
    squares = np.nansum((rows - mean_over_labels(rows)[:, None]) ** 2, axis=1)
    return np.sqrt(quotient(squares, np.maximum(np.sum(~np.isnan(rows), axis=1) - 1, 0)))


def split_into_subgroups(cases: pd.DataFrame, columns: Sequence[str]) -> dict[str, pd.Categorical]:
    """Each case's subgroup under each column, with the blank one of unknown cases last."""
    subgroups = {}
    for column in columns:
        if column not in cases:
            raise InputError(f"The cases have no column '{column}'. {suggestion(column, cases)}")
        subgroups[column] = _categories(cases[column])
        if (count := len(subgroups[column].categories)) > MOST_SUBGROUPS:
            raise InputError(
                f"'{column}' has {count:,} values; at most {MOST_SUBGROUPS} can be subgroups."
            )
    return subgroups


def _categories(cells: pd.Series) -> pd.Categorical:
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    known = np.isfinite(numbers)
    if not known.any() or not (known | is_blank(cells)).all():
        return pd.Categorical(cells, sorted(set(cells), key=lambda name: (not name, name)))
    if numbers.nunique() > _MOST_CODES:
        edges = np.quantile(numbers[known], np.arange(1, _BANDS) / _BANDS)
        band = numbers.groupby(np.where(known, np.searchsorted(edges, numbers), -1))
        low, high = (band.transform(end).map("{:g}".format) for end in ("min", "max"))
        cells = low.mask(low != high, low + " to " + high)
    cells = cells.where(known, "")
    return pd.Categorical(cells, cells[numbers.sort_values(kind="stable").index].unique())


def _outcomes(field: Field, parts: pd.Categorical) -> Iterator[tuple[str, Patients, Outcome]]:
    for code, name in enumerate(parts.categories):
        patients = Patients(field.sheet.group, parts.codes == code)
        yield name, patients, Engine(field, patients, [field.rule], field.shown).observed()


def subgroup_table(standings: Standings, subgroups: dict[str, pd.Categorical]) -> pd.DataFrame:
    """The protocol in force, rerun on each subgroup."""
    field, order = standings.field, standings.full_order
    blocks = []
    for column, parts in subgroups.items():
        for name, patients, outcome in _outcomes(field, parts):
            ranks = padded(outcome.ranks[field.rule][:, 0], field)[order]
            rows = column, name, patients.cases, patients.count, standings.names(order), ranks
            blocks += [(*rows, key, each[order]) for key, each in scores_of(field, outcome).items()]
    table = stack("column subgroup cases patients method rank metric value", blocks)
    return table.astype({"rank": "Int64"})


def fold_tables(standings: Standings) -> dict[str, pd.DataFrame]:
    """Each fold's scores, and their mean with Student's interval."""
    field, order = standings.field, standings.full_order
    names, folds = standings.names(order), _categories_of_folds(field.sheet.cases["fold"])
    outcomes = {fold: outcome.scores for fold, _, outcome in _outcomes(field, folds)}
    each, means = [], []
    for metric in field.shown if outcomes else []:
        scores = np.hstack([outcome[metric][order] for outcome in outcomes.values()])
        each += [(fold, names, metric, scores[:, place]) for place, fold in enumerate(outcomes)]
        count, mean = np.sum(~np.isnan(scores), axis=1), mean_over_labels(scores)
        reach = quotient(_deviation(scores), np.sqrt(count)) * [student(n) for n in count]
        bounds = _clip(metric, scores, [mean - reach, mean + reach])
        means.append((names, metric, count, mean, *bounds))
    return {
        "folds": stack("fold method metric value", each),
        "fold_means": stack("method metric folds mean low high", means),
    }


def _categories_of_folds(folds: pd.Series) -> pd.Categorical:
    names = sorted(set(folds) - {""}, key=lambda name: (len(name), name))
    return pd.Categorical.from_codes(pd.Index(names).get_indexer(folds), names)


def _clip(metric: str, scores: np.ndarray, bounds: list[np.ndarray]) -> np.ndarray:
    """Keep an interval within what a metric can be. A user's share may be in percent."""
    known = METRICS.get(without_unit(metric))
    if known is None:
        return np.array(bounds)
    lowest = -np.inf if known.scale is Scale.AGREEMENT else 0
    has_top = known.scale in (Scale.SHARE, Scale.AGREEMENT) and not (scores > 1).any()
    return np.clip(bounds, lowest, 1 if has_top else np.inf)
