from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from medpodium.rank.draws import Patients
from medpodium.rank.field import Answers
from medpodium.rank.ordinal import weighted_kappa


def kappas(truth, said, power=2):
    """Each row's kappa, of four classes. -1 is a failure."""
    measure = weighted_kappa(Answers(list("abcd"), np.array(truth), np.array(said)), power)
    patients = Patients(np.arange(len(truth)))
    return measure.formula(*measure.source.prepare(patients)(patients.each_once()))[:, 0, 0]


@pytest.mark.parametrize(("power", "weights"), [(1, "linear"), (2, "quadratic")])
def test_a_failure_is_the_farthest_class(power, weights):
    truth = [0, 1, 2, 3] * 5
    expected = cohen_kappa_score(truth, [3, 3, 0, 0, *truth[4:]], weights=weights)
    assert kappas(truth, [[-1] * 4 + truth[4:]], power) == pytest.approx([expected])


def test_unless_that_would_lift_the_score():
    truth, rest = [1, 0, 0, 0, 0, 1], [1, 1, 0, 0, 0]
    each = [
        cohen_kappa_score(truth, [first, *rest], labels=range(4), weights="quadratic")
        for first in range(4)
    ]
    assert each[3] > each[1] > each[0]  # the farthest class does better than the right one
    assert kappas(truth, [[-1, *rest]]) == pytest.approx([each[0]])


@given(st.integers(1, 2), st.integers(3, 10), st.integers(0, 10**6))
def test_failures_score_as_the_worst_of_all_answers(power, count, seed):
    random = np.random.default_rng(seed)
    truth, said = random.choice(4, (2, count), p=random.dirichlet(np.ones(4)))
    rows = [[*first, *said[3:]] for first in [(-1, -1, -1), *product(range(4), repeat=3)]]
    failed, *answered = kappas(truth, rows, power)
    assert failed == pytest.approx(min(answered))
