"""Metrics of confusion counts. A ratio with a zero denominator is 0.

Each takes true and false positives, and the numbers of positives and negatives in the truth, by
method, label and draw. With more than two classes, each class is a label against the rest,
and one that has no place in a mean over classes is NaN.
"""

from collections.abc import Callable

import numpy as np

from medpodium.rank.sums import mean_over_labels, quotient

Counts = np.ndarray
Formula = Callable[..., np.ndarray]


def _ratio(top: Counts, bottom: Counts) -> np.ndarray:
    return quotient(top, bottom, 0.0)


def _f1(tp: Counts, fp: Counts, positives: Counts, *_: Counts) -> np.ndarray:
    return _ratio(2 * tp, tp + fp + positives)


def _specificity(tp: Counts, fp: Counts, positives: Counts, negatives: Counts) -> np.ndarray:
    return _ratio(negatives - fp, negatives)


def _kappa(right: Counts, by_chance: Counts, cases: Counts) -> np.ndarray:
    """`by_chance` is the sum over classes of true cases times predicted cases."""
    return _ratio(cases * right - by_chance, cases * cases - by_chance)


def _two_class_kappa(tp: Counts, fp: Counts, positives: Counts, negatives: Counts) -> np.ndarray:
    cases, called = positives + negatives, tp + fp
    return _kappa(tp + negatives - fp, called * positives + (cases - called) * negatives, cases)


def _two_class_score(*counts: Counts) -> np.ndarray:
    return (_two_class_kappa(*counts) + _f1(*counts) + _specificity(*counts)) / 3


def _recall(tp: Counts, fp: Counts, positives: Counts, *_: Counts) -> np.ndarray:
    return quotient(tp, positives)


def _where_seen(formula: Formula) -> Formula:
    """Leave out a class that is neither in the truth nor predicted, as scikit-learn does."""
    return lambda tp, fp, pos, *_: np.where(pos + fp > 0, formula(tp, fp, pos), np.nan)


def _macro(formula: Formula) -> Formula:
    return lambda *counts: mean_over_labels(formula(*counts))[:, None]


def _of_both_classes(formula: Formula) -> Formula:
    def mean(tp: Counts, fp: Counts, pos: Counts, neg: Counts) -> np.ndarray:
        sides = [formula(neg - fp, pos - tp, neg), formula(tp, fp, pos)]
        return mean_over_labels(np.concatenate(sides, axis=1))[:, None]

    return mean


TWO_CLASSES: dict[str, Formula] = {
    "accuracy": lambda tp, fp, pos, neg: _ratio(tp + neg - fp, pos + neg),
    "precision": lambda tp, fp, *_: _ratio(tp, tp + fp),
    "sensitivity": lambda tp, fp, pos, *_: _ratio(tp, pos),
    "specificity": _specificity,
    "f1": _f1,
    "f2": lambda tp, fp, pos, *_: _ratio(5 * tp, tp + fp + 4 * pos),
    "balanced_accuracy": _of_both_classes(_recall),
    "macro_f1": _of_both_classes(_where_seen(_f1)),
    "kappa": _two_class_kappa,
    "weighted_kappa": _two_class_kappa,
    "linear_kappa": _two_class_kappa,
    "score": _two_class_score,
}


def _all_classes(counts: Counts) -> Counts:
    return counts.sum(axis=1, keepdims=True)


def _many_class_kappa(tp: Counts, fp: Counts, pos: Counts, neg: Counts, called: Counts) -> Counts:
    return _kappa(_all_classes(tp), _all_classes(called * pos), _all_classes(pos))


def _many_class_score(*counts: Counts) -> np.ndarray:
    macro = _macro(_where_seen(_f1))(*counts) + _macro(_specificity)(*counts[:4])
    return (_many_class_kappa(*counts) + macro) / 3


# These take a fifth count, of the cases predicted as each class.
MANY_CLASSES: dict[str, Formula] = {
    **{name: _where_seen(TWO_CLASSES[name]) for name in ("precision", "f1", "f2")},
    "sensitivity": _recall,
    "balanced_accuracy": _macro(_recall),
    "macro_f1": _macro(_where_seen(_f1)),
    "accuracy": lambda tp, fp, pos, *_: _ratio(_all_classes(tp), _all_classes(pos)),
    "specificity": lambda *counts: _specificity(*counts[:4]),
    "kappa": _many_class_kappa,
    "score": _many_class_score,
}
