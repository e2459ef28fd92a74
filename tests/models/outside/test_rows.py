"""Whatever forms the cases come in, scoring takes the table and reads in it what each one meant."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medpodium.config.tasks import Classification, parse_task
from medpodium.models.answers import save_table
from medpodium.models.outside.job import Failure
from medpodium.models.outside.rows import as_table, valid_row
from medpodium.score.classification import score_classes
from support.outside import LENGTHS, THREE, TWO


def scored(folder, task, values, positive=None):
    """Each case's class as scoring reads it, or NaN."""
    rows = {f"c{n}": valid_row(task, value) for n, value in enumerate(values)}
    save_table(folder, as_table(task, rows, positive)[0])
    scores, _ = score_classes(folder / "predictions.csv", pd.Series(0, list(rows)), task, positive)
    return scores.query("metric == 'predicted'")["value"].tolist()


# Each answer, and the class that it means where the method's positive class is ill, or well.
FORMS = [
    (np.array(1), 1, 0),
    (np.array(False), 0, 1),
    (np.array([[0.9]]), 1, 0),
    (np.array([0.8, 0.2]), 0, 1),
    ("Well", 0, 0),
    ("ill", 1, 1),
    ({"label": 1, "probability": 0.7}, 1, 0),
]


@settings(max_examples=20)
@given(forms=st.lists(st.sampled_from(FORMS), min_size=1, max_size=4), flipped=st.booleans())
def test_forms_may_be_mixed(tmp_path_factory, forms, flipped):
    values, positive = [form[0] for form in forms], "well" if flipped else None
    classes = scored(tmp_path_factory.getbasetemp() / "mixed", parse_task(TWO), values, positive)
    assert classes == [form[1 + flipped] for form in forms]


def test_a_label_against_the_methods_own_threshold_costs_its_case(tmp_path):
    pairs = [(0, 0.1), (0, 0.2), (1, 0.3), (1, 0.4), (0, 0.9), (1, 0.8)]
    values = [{"label": label, "probability": chance} for label, chance in pairs]
    expected = [0, 0, 1, 1, np.nan, 1]
    assert scored(tmp_path, parse_task(TWO), values) == pytest.approx(expected, nan_ok=True)


def test_of_three_classes(tmp_path):
    both = {"label": "a", "probability_a": 0.1, "probability_b": 0.8, "probability_c": 0.1}
    values = [np.array(2.0), "b", np.array([[0.6, 0.3, 0.1]]), both]
    expected = [2, 1, 0, np.nan]
    assert scored(tmp_path, parse_task(THREE), values) == pytest.approx(expected, nan_ok=True)


def test_a_position_is_no_name_where_classes_are_numbers():
    table, _ = as_table(Classification(classes=["1", "2", "3"]), {"x": {"label": 1}}, None)
    assert table["label"].tolist() == ["2"]


@pytest.mark.parametrize(
    ("task", "value", "cause"),
    [
        (TWO, np.array(2), "'2', which is no class"),
        (TWO, np.array([0.9, 0.9]), "add up to 1.8"),
        (TWO, np.array([-0.5, 1.5]), "like a logit"),
        (TWO, np.zeros(0), "shape"),
        (THREE, np.array(0.4), "no class"),
        (THREE, {"probability_a": 1}, "None where a probability"),
        (LENGTHS, np.ones(3), "shape"),
        (LENGTHS, {"LCC": -1, "HV": np.inf}, "no number"),
    ],
)
def test_what_is_no_answer(task, value, cause):
    with pytest.raises(Failure, match=cause) as caught:
        valid_row(parse_task(task), value)
    assert caught.value.status == "unreadable"
