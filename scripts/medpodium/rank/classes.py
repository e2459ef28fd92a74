"""Tables that only a classification task has: confusion matrices, ROC curves and the vote."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from medpodium.config.metrics import PIXEL_COUNTS
from medpodium.rank.auroc import Probabilities
from medpodium.rank.frames import stack
from medpodium.rank.intervals import interval
from medpodium.rank.kinds import class_measures, scored_classes
from medpodium.rank.standings import Standings

MOST_ROC_POINTS = 200


def class_tables(standings: Standings, draws: Iterable[np.ndarray]) -> dict[str, pd.DataFrame]:
    return {
        "confusion": stack("method truth predicted cases", _confusion(standings)),
        "roc": stack("method class fpr tpr", _curves(standings)),
        "vote": stack("first second third metric value low high", _vote(standings, draws)),
    }


def _confusion(standings: Standings) -> Iterator[tuple]:
    if not (answers := standings.field.answers):
        return
    columns = [*answers.classes, ""]  # a failure's -1 wraps round to the blank name
    for method, name in standings.methods():
        runs = answers.predicted[standings.field.sheet.runs.of(method)]
        for number, truth in enumerate(answers.classes):
            predicted = runs[:, answers.truth == number].ravel() % len(columns)
            counts = np.bincount(predicted, minlength=len(columns))
            yield name, truth, columns, counts / len(runs) if len(runs) > 1 else counts


def _curves(standings: Standings) -> Iterator[tuple]:
    field = standings.field
    source = field.measures["auroc"].source if "auroc" in field.measures else None
    if not field.answers or not isinstance(source, Probabilities):
        return
    for method, name in standings.methods():
        for label, number in enumerate(scored_classes(field.answers)):
            runs = source.values[field.sheet.runs.of(method), label]
            positive = source.positive[label]
            if positive.any() and not positive.all() and not np.isnan(runs).any():
                curve = _mean_curve([_curve(values, positive) for values in runs])
                yield name, field.answers.classes[number], *_thinned(curve)


def _curve(values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """False and true positive rates."""
    level = np.unique(-values, return_inverse=True)[1]
    counts = [np.r_[0, np.bincount(level, side).cumsum()] for side in (~positive, positive)]
    return np.array([count / count[-1] for count in counts])


def _mean_curve(curves: list[np.ndarray]) -> np.ndarray:
    """The mean of points that are equally far along, so that its area is the mean of the areas."""
    if len(curves) == 1:
        return curves[0]
    along = [curve.sum(axis=0) for curve in curves]
    marks = np.unique(np.concatenate(along))
    aligned = [
        [np.interp(marks, own, rate) for rate in curve]
        for own, curve in zip(along, curves, strict=True)
    ]
    return np.mean(aligned, axis=0)


def _thinned(points: np.ndarray) -> np.ndarray:
    """Points evenly spread along the curve."""
    if points.shape[1] <= MOST_ROC_POINTS:
        return points
    # Both ends of each step that crosses a mark stay, so that no long straight stretch is bent.
    after = np.searchsorted(points.sum(axis=0), np.linspace(0, 2, MOST_ROC_POINTS // 2))
    return points[:, np.union1d(after, np.maximum(after - 1, 0))]


def _vote(standings: Standings, draws: Iterable[np.ndarray]) -> Iterator[tuple]:
    """The majority of the top three, in which a failure votes for the wrong class.

    With several runs, their first runs vote, then their second ones, and so on, and the scores of
    these votes are averaged. A method that has no run left starts again.
    """
    field, patients, top = standings.field, standings.patients, standings.order[:3]
    if not (answers := field.answers) or len(answers.classes) > 2 or len(top) < 3:
        return
    starts, counts = field.sheet.runs.starts[top, None], field.sheet.runs.counts[top, None]
    voters = starts + np.arange(counts.max()) % counts
    right = (answers.predicted[voters] == answers.truth).sum(axis=0) >= 2
    majority = np.where(right, answers.truth, 1 - answers.truth)
    measures = class_measures(answers._replace(predicted=majority))
    total = measures["f1"].source.prepare(patients)
    observed = total(patients.each_once())
    resampled = [np.concatenate(part, axis=-1) for part in zip(*map(total, draws), strict=True)]
    members = standings.names(top)
    for metric in filter(measures.__contains__, field.shown):
        formula = measures[metric].formula
        bounds = interval(formula(*resampled).mean(axis=0), patients.count)[:, 0]
        yield *members, metric, formula(*observed).mean(), *bounds
    tp, fp, positives, negatives = (count.mean() for count in observed)
    yield *members, list(PIXEL_COUNTS), [tp, fp, positives - tp, negatives - fp], np.nan, np.nan
