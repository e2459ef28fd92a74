"""Metrics of confusion counts. A ratio with a zero denominator is 0.

Each takes true and false positives, and the numbers of positives and negatives in the truth, by
method, label and draw. With more than two classes, each class is a label against the rest.
"""

from collections.abc import Callable

import numpy as np

from medpodium.rank.sums import quotient

Counts = np.ndarray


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


TWO_CLASSES: dict[str, Callable[..., np.ndarray]] = {
    "accuracy": lambda tp, fp, pos, neg: _ratio(tp + neg - fp, pos + neg),
    "precision": lambda tp, fp, *_: _ratio(tp, tp + fp),
    "sensitivity": lambda tp, fp, pos, *_: _ratio(tp, pos),
    "specificity": _specificity,
    "f1": _f1,
    "f2": lambda tp, fp, pos, *_: _ratio(5 * tp, tp + fp + 4 * pos),
    "kappa": _two_class_kappa,
    "score": _two_class_score,
}


def _all_classes(counts: Counts) -> Counts:
    return counts.sum(axis=1, keepdims=True)


def _many_class_kappa(tp: Counts, fp: Counts, pos: Counts, neg: Counts, called: Counts) -> Counts:
    return _kappa(_all_classes(tp), _all_classes(called * pos), _all_classes(pos))


def _many_class_score(*counts: Counts) -> np.ndarray:
    macro = (_f1(*counts) + _specificity(*counts[:4])).mean(axis=1, keepdims=True)
    return (_many_class_kappa(*counts) + macro) / 3


# These take a fifth count, of the cases predicted as each class.
MANY_CLASSES: dict[str, Callable[..., np.ndarray]] = TWO_CLASSES | {
    "accuracy": lambda tp, fp, pos, *_: _ratio(_all_classes(tp), _all_classes(pos)),
    "specificity": lambda *counts: _specificity(*counts[:4]),
    "kappa": _many_class_kappa,
    "score": _many_class_score,
}
