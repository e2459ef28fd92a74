import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medpodium.audit.folds import deal
from support.auditing import OUTLINING, SORTING, audited, row

SEEDS = st.integers(0, 2**31)
CV = {"evaluation": "cross_validation"}


@given(SEEDS, st.lists(st.integers(1, 60), min_size=1, max_size=4), st.integers(2, 7))
def test_single_cases_are_dealt_to_within_one(seed, sizes, folds):
    strata = pd.Series(np.repeat(np.arange(len(sizes)), sizes)).astype(str)
    parts = deal(pd.Series(strata.index).astype(str), strata, [1] * folds, seed)
    counts = pd.crosstab(strata, parts).reindex(columns=range(folds), fill_value=0).to_numpy()
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@given(SEEDS, st.integers(2, 6))
def test_patients_of_mixed_classes_stay_whole_and_spread_evenly(seed, folds):
    rng = np.random.default_rng(seed)
    groups = pd.Series(rng.integers(150, size=300)).astype(str)
    strata = pd.Series(rng.choice(["a", "b", "c"], 300, p=[0.7, 0.2, 0.1]))
    parts = deal(groups, strata, [1] * folds, seed)
    assert parts.groupby(groups).nunique().max() == 1
    assert np.ptp(pd.crosstab(strata, parts).to_numpy(), axis=1).max() <= 3
    order = rng.permutation(300)
    assert deal(groups[order], strata[order], [1] * folds, seed).sort_index().equals(parts)


def test_another_seed_deals_otherwise():
    groups, strata = pd.Series(range(200)).astype(str), pd.Series(["a"] * 200)
    same = deal(groups, strata, [1] * 5, 0) == deal(groups, strata, [1] * 5, 1)
    assert 0.1 < same.mean() < 0.3


@settings(max_examples=6)
@given(SEEDS, st.sampled_from(["cross_validation", "holdout"]))
def test_tasks_share_splits_whatever_the_order_and_the_tasks_asked_for(seed, evaluation):
    rng = np.random.default_rng(seed)
    rows = [
        row(f"c{n}", task=task, group=f"p{n // 2}", truth=str(rng.integers(2)))
        for task in "tu"
        for n in rng.choice(80, 60, replace=False)
    ]
    copies = rng.choice([each["case"] for each in rows], (6, 2))
    how = {"evaluation": evaluation, "seed": seed}
    both, findings = audited(rows, copies, tasks={"t": SORTING, "u": SORTING}, **how)
    side = (both["split"] + both["fold"]).set_axis(both["case"])
    assert side.groupby(side.index.str[1:].astype(int) // 2).nunique().max() == 1
    assert all(side[list(pair)].nunique() == 1 for pair in copies)
    alone, own = audited(rows[::-1], copies[::-1, ::-1], **how)
    assert alone.to_csv(index=False) == both[both["task"] == "t"].to_csv(index=False)
    assert own.to_csv(index=False) == findings[findings["task"] == "t"].to_csv(index=False)


@pytest.mark.parametrize("controls", [3000, pytest.param(116_365, marks=pytest.mark.slow)])
def test_holdout_of_qata_has_873_positives(controls):
    rows = [row(f"covid_{n}", truth=f"mask_{n}.png", truth_digest=f"m{n}") for n in range(2951)]
    rows += [row(f"x{n}", group=f"p{int(n**0.88)}", truth="blank:9x9") for n in range(controls)]
    copies = [(f"covid_{n}", f"covid_{n + 1}") for n in range(0, 80, 2)] + [("covid_99", "x0")]
    how = {"evaluation": "holdout", "test_share": 0.2958}
    cases, _ = audited(rows, copies, tasks={"t": OUTLINING}, **how)
    tested = cases["case"][cases["split"] == "test"]
    assert tested.str.startswith("covid").sum() == 873
    assert tested.str.startswith("x").sum() == pytest.approx(0.2958 * controls, abs=2)


def test_a_fold_without_a_class_or_a_case_is_named():
    rows = [row("a"), row("b"), row("c", truth="1", group="b")]
    _, findings = audited(rows, folds=3, **CV)
    assert findings[["check", "detail"]].to_numpy().tolist() == [
        ["class_absent", "Fold 1 has no 'ill'."],
        ["empty_side", "Fold 2 has no case to use."],
    ]
