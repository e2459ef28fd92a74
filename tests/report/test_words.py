import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.report.words import decimals, listing, metric_title, number, p_value, span


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0.8321, 0.5], ["0.832", "0.500"]),
        ([0.83214, 0.83238], ["0.8321", "0.8324"]),  # a lead must not round away
        ([0.9997, 0.5], ["0.9997", "0.5000"]),  # nor an error
        ([2, 3], ["2.00", "3.00"]),
        ([12.3456, math.nan], ["12.35", "–"]),
        ([1418.83, -2.5], ["1,418.83", "−2.50"]),
        ([1418.83, 2000], ["1,419", "2,000"]),
        ([0.0000123], ["0.0000123"]),
        ([0.5, -1e-9], ["0.500", "0.000"]),
    ],
)
def test_a_column_shares_its_decimals(values, shown):
    assert [number(value, decimals(values)) for value in values] == shown


@given(st.floats(0.001, 1) | st.floats(0.0499, 0.0501))
def test_a_p_value_is_never_rounded_across_the_threshold(p):
    assert (float(p_value(p)) < 0.05) == (p < 0.05)
    assert float(p_value(p)) == pytest.approx(p, rel=0.05)


def test_intervals_and_lists():
    assert [span(0.1, 0.2, 1), span(-0.1, 0.2, 1), span(math.nan, 1, 1)] == [
        "0.1–0.2",
        "−0.1 to 0.2",
        "",
    ]
    assert [listing(list(each), 3) for each in ("a", "abc", "abcde")] == [
        "a",
        "a, b and c",
        "a, b and 3 others",
    ]


def test_titles_inside_a_sentence():
    names = ["hd95_mm", "dice", "volume_similarity", "f1", "iou", "My Metric"]
    titles = ["HD95 (mm)", "Dice", "volume similarity", "F1", "IoU", "My Metric"]
    assert [metric_title(name, inside=True) for name in names] == titles
