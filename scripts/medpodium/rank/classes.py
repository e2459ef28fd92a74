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
        for number, truth in enumerate(answers.classes):
            predicted = answers.predicted[method, answers.truth == number] % len(columns)
            yield name, truth, columns, np.bincount(predicted, minlength=len(columns))


def _curves(standings: Standings) -> Iterator[tuple]:
    field = standings.field
    source = field.measures["auroc"].source if "auroc" in field.measures else None
    if not field.answers or not isinstance(source, Probabilities):
        return
    for method, name in standings.methods():
        for label, number in enumerate(scored_classes(field.answers)):
            values, positive = source.values[method, label], source.positive[label]
            if positive.any() and not positive.all() and not np.isnan(values).any():
                yield name, field.answers.classes[number], *_curve(values, positive)


def _curve(values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """False and true positive rates, thinned to points evenly spread along the curve."""
    level = np.unique(-values, return_inverse=True)[1]
    counts = [np.r_[0, np.bincount(level, side).cumsum()] for side in (~positive, positive)]
    points = np.array([count / count[-1] for count in counts])
    if points.shape[1] <= MOST_ROC_POINTS:
        return points
    # Both ends of each step that crosses a mark stay, so that no long straight stretch is bent.
    after = np.searchsorted(points.sum(axis=0), np.linspace(0, 2, MOST_ROC_POINTS // 2))
    return points[:, np.union1d(after, np.maximum(after - 1, 0))]


def _vote(standings: Standings, draws: Iterable[np.ndarray]) -> Iterator[tuple]:
    """The majority of the top three, in which a failure votes for the wrong class."""
    field, patients, top = standings.field, standings.patients, standings.order[:3]
    if not (answers := field.answers) or len(answers.classes) > 2 or len(top) < 3:
        return
    right = (answers.predicted[top] == answers.truth).sum(axis=0) >= 2
    majority = np.where(right, answers.truth, 1 - answers.truth)
    measures = class_measures(answers._replace(predicted=majority[None]))
    total = measures["f1"].source.prepare(patients)
    observed = total(patients.each_once())
    resampled = [np.concatenate(part, axis=-1) for part in zip(*map(total, draws), strict=True)]
    members = standings.names(top)
    for metric in filter(measures.__contains__, field.shown):
        formula = measures[metric].formula
        bounds = interval(formula(*resampled)[0], patients.count)[:, 0]
        yield *members, metric, formula(*observed).item(), *bounds
    tp, fp, positives, negatives = (count.item() for count in observed)
    yield *members, list(PIXEL_COUNTS), [tp, fp, positives - tp, negatives - fp], np.nan, np.nan
