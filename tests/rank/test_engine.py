"""A draw's weights must give what repeating its patients' cases gives to SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from medpodium.config.tasks import Segmentation
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine, decider
from medpodium.rank.kinds import build_field
from medpodium.rank.sheet import read_sheet
from support.ranking import BIOMETRY, class_tables, classification, length_tables, mask_tables

GROUP = np.repeat(np.arange(20), [1, 2, 3, 4] * 5)
NAMES = [f"patient{number:02}" for number in GROUP]
WEIGHTS = next(bootstrap(20, 4, seed=3))
DRAWN = [np.repeat(np.arange(50), row[GROUP].astype(int)) for row in WEIGHTS]


def run(task, scores, truth, cases):
    field = build_field(task, read_sheet(scores, truth, cases), truth)
    engine = Engine(field, Patients(field.sheet.group), [field.rule], field.shown)
    return field, engine.run([WEIGHTS])


@pytest.mark.parametrize("classes", [2, 3])
def test_class_metrics(classes):
    random = np.random.default_rng(0)
    truth, predicted = random.integers(classes, size=(2, 50))
    chances = random.integers(1, 5, (50, classes)) / 5  # with ties
    given = chances[:, 1] if classes == 2 else chances
    tables = class_tables(truth, {"m": predicted}, {"m": given}, group=NAMES)
    scores = run(classification(classes=classes), *tables)[1].scores
    scored = range(classes == 2, classes)
    for draw, cases in enumerate(DRAWN):
        y, said = truth[cases], predicted[cases]
        macro = {"labels": scored, "average": "macro", "zero_division": 0}
        expected = {
            "accuracy": metrics.accuracy_score(y, said),
            "precision": metrics.precision_score(y, said, **macro),
            "sensitivity": metrics.recall_score(y, said, **macro),
            "specificity": np.mean([np.mean(said[y != n] != n) for n in scored]),
            "f1": metrics.f1_score(y, said, **macro),
            "f2": metrics.fbeta_score(y, said, beta=2, **macro),
            "kappa": metrics.cohen_kappa_score(y, said),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
            "macro_f1": metrics.f1_score(y, said, average="macro"),
            "weighted_kappa": metrics.cohen_kappa_score(y, said, weights="quadratic"),
            "linear_kappa": metrics.cohen_kappa_score(y, said, weights="linear"),
            "auroc": np.mean([metrics.roc_auc_score(y == n, chances[cases, n]) for n in scored]),
        }
        expected["score"] = (expected["kappa"] + expected["f1"] + expected["specificity"]) / 3
        assert {name: each[0, draw] for name, each in scores.items()} == pytest.approx(expected)


def test_r2_leaves_out_lengths_that_were_not_measured():
    random = np.random.default_rng(0)
    truth = random.uniform(1000, 1001, (2, 50))
    predicted = truth + random.normal(0, 0.1, truth.shape)
    truth[0, ::3] = np.nan
    scores = run(BIOMETRY, *length_tables(truth, {"m": predicted}, group=NAMES))[1].scores
    for draw, cases in enumerate(DRAWN):
        kept = [cases[~np.isnan(row[cases])] for row in truth]
        each = [metrics.r2_score(truth[n, kept[n]], predicted[n, kept[n]]) for n in range(2)]
        assert scores["r2"][0, draw] == pytest.approx(np.mean(each), rel=1e-12)


def share_beaten(values, draw):
    means = np.array([[row[n == GROUP].mean() for n in range(20)] for row in values.mean(axis=1)])
    means = means.repeat(WEIGHTS[draw].astype(int), axis=1)

    def p(a, b):
        return stats.wilcoxon(
            (a - b).round(9), alternative="less", method="approx", correction=True
        )

    return [sum(p(a, b).pvalue < 0.05 for b in means if (a != b).any()) / 3 for a in means]


def ranks(values):
    return stats.rankdata(values, "min", axis=0)


@pytest.mark.parametrize(
    ("scheme", "plainly"),
    [
        ("mean-then-rank", lambda values: values.mean(axis=(1, 2))),
        ("median-then-rank", lambda values: np.median(values.mean(axis=1), axis=1)),
        ("rank-then-mean", lambda values: ranks(values.mean(axis=1)).mean(axis=1)),
        ("rank-then-median", lambda values: np.median(ranks(values.mean(axis=1)), axis=1)),
        ("label-rank-sum", lambda values: ranks(values.mean(axis=2)).sum(axis=1)),
        ("test-then-rank", None),
    ],
)
def test_schemes(scheme, plainly):
    values = np.random.default_rng(0).integers(0, 6, (4, 2, 50)) + np.arange(4)[:, None, None] / 2
    task = Segmentation(labels={1: "a", 2: "b"}, rank_by="hd", metrics="hd", scheme=scheme)
    methods = {f"m{number}": {"hd_px": each} for number, each in enumerate(values)}
    field, outcome = run(task, *mask_tables(methods, group=NAMES))
    found = decider(field, field.rule)[1] * outcome.merit[field.rule]
    for draw, cases in enumerate(DRAWN):
        expected = plainly(values[..., cases]) if plainly else share_beaten(values, draw)
        np.testing.assert_allclose(found[:, draw], expected)
