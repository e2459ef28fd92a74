import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from medpodium.rank.order import kendall_tau, mid_rank, rank

SCORES = st.lists(st.integers(-3, 3), min_size=2, max_size=9)


def column(values):
    return np.array(values, float)[:, None]


@given(SCORES)
def test_ranks_are_scipys(scores):
    assert rank(column(scores))[:, 0].tolist() == stats.rankdata(-column(scores), "min").tolist()
    assert mid_rank(column(scores))[:, 0].tolist() == stats.rankdata(-column(scores)).tolist()


def test_rounding_noise_ties_and_no_value_comes_last():
    scores = column([0.1 + 0.2, 0.3, 0.3 + 1e-9, np.nan, -1e200, np.nan])
    assert rank(scores)[:, 0].tolist() == [2, 2, 1, 5, 4, 5]


@given(SCORES, st.randoms(use_true_random=False))
def test_tau_is_scipys_tau_b(first, random):
    second = [random.randint(1, 3) for _ in first]
    ours = kendall_tau(np.array(first), column(second))[0]
    np.testing.assert_allclose(ours, stats.kendalltau(first, second).statistic, atol=1e-15)
