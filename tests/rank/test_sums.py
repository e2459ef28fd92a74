from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medpodium.rank.draws import bootstrap
from medpodium.rank.sums import WeightedSums

VALUES = st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=30)


@given(VALUES)
def test_sums_are_as_good_as_exact_fractions(values):
    weights = next(bootstrap(len(values), 3, seed=0))
    exact = [
        float(sum(Fraction(value) * int(count) for value, count in zip(values, row, strict=True)))
        for row in weights
    ]
    slack = 1e-25 * max(map(abs, values)) + 1e-290
    np.testing.assert_allclose(WeightedSums(np.array(values))(weights), exact, 3e-16, slack)


def test_no_bit_depends_on_the_order_of_adding():
    random = np.random.default_rng(0)
    values, weights = random.lognormal(0, 5, (7, 5000)), next(bootstrap(5000, 20, seed=0))
    order = random.permutation(5000)
    assert (values @ weights.T != values[:, order] @ weights[:, order].T).any()
    shuffled = WeightedSums(values[:, order])(weights[:, order])
    np.testing.assert_array_equal(WeightedSums(values)(weights), shuffled)
