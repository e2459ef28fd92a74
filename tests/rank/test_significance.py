from itertools import product

import numpy as np
import pytest
from scipy import stats

from medpodium.config.tasks import Segmentation
from medpodium.rank.analysis import analyse
from medpodium.rank.permutation import permutation_count
from medpodium.rank.significance import holm, tiers
from support.ranking import class_tables, classification, mask_tables

GROUP = np.arange(16) // 2
TRUTH = np.array([1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1, 1, 0, 0, 1, 0])


def p_of(task, tables):
    table = analyse(task, *tables, resamples=1)["significance"]
    return table.set_index(["better", "worse"])["p"]


def by_every_exchange(score, a, b):
    """The exact p that a beats b, and that b beats a."""
    masks = (np.array(bits)[GROUP] for bits in product([False, True], repeat=8))
    leads = np.array([score(np.where(m, b, a)) - score(np.where(m, a, b)) for m in masks])
    return np.mean(leads >= leads[0] - 1e-12), np.mean(leads <= leads[0] + 1e-12)


def f1(said):
    return 2 * np.sum(said * TRUTH) / (said.sum() + TRUTH.sum())


def auroc(values):
    return np.mean(np.sign(values[TRUTH == 1, None] - values[TRUTH == 0]) + 1) / 2


@pytest.mark.parametrize("seed", range(3))
def test_permutation_of_f1_and_auroc_equals_trying_every_exchange(seed):
    noise = np.random.default_rng(seed).normal(size=(2, 16))
    a, b = (1 / (1 + np.exp(1 - 2 * TRUTH + noise * [[1], [3]]))).round(1)
    said = {"a": 1.0 * (a > 0.5), "b": 1.0 * (b > 0.5)}
    tables = class_tables(TRUTH, said, {"a": a, "b": b / 10}, group=GROUP)
    exact = {
        "f1": by_every_exchange(f1, said["a"], said["b"]),
        "auroc": by_every_exchange(auroc, stats.rankdata(a), stats.rankdata(b)),
    }
    for metric, expected in exact.items():
        p = p_of(classification(metric), tables)
        assert (p["a", "b"], p["b", "a"]) == pytest.approx(expected, abs=0.015)


def test_rank_sums_exchange_each_cases_mean_rank():
    values = np.random.default_rng(1).random((3, 2, 16)) + np.array([0.2, 0, 0])[:, None, None]
    task = Segmentation(labels={1: "x", 2: "y"}, metrics="dice", scheme="label-rank-sum")
    methods = {name: {"dice": each} for name, each in zip("abc", values, strict=True)}
    a, b, _ = -stats.rankdata(-values, "min", axis=0).mean(axis=1)
    p = p_of(task, mask_tables(methods, group=GROUP))
    assert (p["a", "b"], p["b", "a"]) == pytest.approx(by_every_exchange(np.mean, a, b), abs=0.015)


def test_wilcoxon_takes_one_mean_for_each_patient():
    a, b = np.random.default_rng(0).random((2, 16))
    tables = mask_tables({"a": {"dice": a}, "b": {"dice": b}, "twin": {"dice": a}}, group=GROUP)
    p = p_of(Segmentation(labels={1: "x"}, metrics="dice"), tables)
    gaps = (a - b).reshape(8, 2).mean(axis=1)
    expected = stats.wilcoxon(gaps, alternative="greater", method="approx", correction=True)
    assert p["a", "b"] == pytest.approx(expected.pvalue)
    assert p["a", "twin"] == p["twin", "a"] == 1


@pytest.mark.parametrize("rank_by", ["f1", "auroc", ["kappa", "auroc"]])
def test_a_clear_lead_gets_the_smallest_p_and_a_twin_gets_one(rank_by):
    truth = np.arange(60) % 2
    said = {"right": truth, "twin": truth, "wrong": 1 - truth}
    p = p_of(classification(rank_by), class_tables(truth, said, said))
    assert (p["right", "wrong"], p["wrong", "right"], p["right", "twin"]) == (1e-4, 1, 1)


@pytest.mark.parametrize("methods", [2, 20, 40, 200])
def test_the_smallest_p_can_pass_holm(methods):
    assert methods * (methods - 1) / (1 + permutation_count(methods)) < 0.05


def test_holm_by_hand():
    p = np.array([[1, 0.001, 0.012], [0.9, 1, 0.011], [0.3, 0.4, 1]])
    np.testing.assert_allclose(holm(p), [[1, 0.006, 0.055], [0.9, 1, 0.055], [0.9, 0.9, 1]])


@pytest.mark.parametrize(
    ("ranks", "wins", "expected"),
    [
        ([1, 2, 3], [], [1, 1, 1]),
        ([1, 2, 3], [(0, 1), (0, 2)], [1, 2, 2]),
        ([1, 2, 3], [(0, 2)], [1, 1, 2]),
        ([1, 2, 3], [(0, 1)], [1, 1, 1]),  # the third is not beaten, so nobody leads alone
        ([1, 1, 3], [(0, 1), (0, 2), (1, 2)], [1, 1, 2]),
        ([3, 2, 1], [(2, 1), (2, 0), (1, 0)], [3, 2, 1]),
    ],
)
def test_tiers(ranks, wins, expected):
    p = np.ones((3, 3))
    for pair in wins:
        p[pair] = 0.01
    assert tiers(np.array(ranks), p).tolist() == expected


@pytest.mark.parametrize("metric", ["balanced_accuracy", "macro_f1", "weighted_kappa"])
def test_metrics_of_many_classes_rank_and_are_tested(metric):
    """They differ on three cases, one of them failed. Of 8 exchanges, only none leads as far."""
    truth = np.arange(12) % 3
    said = {"right": truth, "less": np.r_[1, 2, np.nan, truth[3:]]}
    tables = analyse(classification(metric, classes=3), *class_tables(truth, said), resamples=2)
    assert tables["leaderboard"]["method"].tolist() == ["right", "less"]
    assert tables["significance"]["p"].tolist() == pytest.approx([1 / 8, 1], abs=0.01)
