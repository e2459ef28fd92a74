import pandas as pd
import pytest

from medpodium.config.tasks import Classification
from medpodium.io.errors import FileError
from medpodium.score.classification import score_classes

MACULA = Classification(classes=["detached", "intact"])
TRUTH = pd.Series({"0506": 1, "0000e315": 0, "NA": 1})


@pytest.fixture
def score(tmp_path):
    def score(text, task=MACULA, positive=None):
        (tmp_path / "p.csv").write_text(text)
        scores, extra = score_classes(tmp_path / "p.csv", TRUTH, task, positive)
        values = scores.pivot(index="case", columns="metric", values="value").loc[TRUTH.index]
        status = scores.groupby("case")["status"].first()
        return {
            **values.fillna(-1).to_dict("list"),
            "status": list(status[TRUTH.index]),
            "extra": extra,
        }

    return score


@pytest.mark.parametrize(
    "text",
    [
        "case,probability\n0506,0.5\n0000e315,0.25\nNA,0\n",
        "Case;Probability\nNA.png;0\nC:\\data\\0000e315.mp4;0,25\nclips/0506.mp4;0,5\n",
        "case,probability,note\n0506,0.5,a\n0000e315,0.25,\nNA,0,\n0506,0.5,b\n",
        "case,label,probability\n0506,Intact,0.5\n0000e315,0.0,0.25\nNA,FALSE,-1e-9\n",
        "case,label,probability\n0506,,0.5\n0000e315,,0.25\nNA,,0\n",
    ],
)
def test_ids_match_in_any_form_and_a_half_is_positive(score, text):
    assert score(text) == {
        "truth": [1, 0, 1],
        "predicted": [1, 0, 0],
        "probability": [0.5, 0.25, 0],
        "status": ["ok"] * 3,
        "extra": [],
    }


def test_a_method_may_take_the_other_class_for_positive(score):
    flipped = score("case,probability\n0506,0.5\n0000e315,0.25\nNA,1\n", positive="Detached")
    assert (flipped["predicted"], flipped["probability"]) == ([0, 1, 0], [0.5, 0.75, 0])
    labels = score("case,label\n0506,1\n0000e315,0\nNA,intact\n", positive="detached")
    assert labels["predicted"] == [0, 1, 1]


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("", "missing"),
        ("NaN", "missing"),
        ("high", "unreadable"),
        ("1.7", "unreadable"),
        ("inf", "unreadable"),
    ],
)
def test_a_bad_cell_costs_its_case_alone_and_extra_ids_are_counted(score, cell, status):
    scores = score(f"case,probability\n0506,0.9\n0000e315,{cell}\n506,0.1\n")
    assert scores["status"] == ["ok", status, "missing"]
    assert scores["predicted"] == scores["truth"] == [1, -1, -1]
    assert scores["extra"] == ["506"]


def test_flipping_keeps_the_order_of_tiny_probabilities(score):
    text = "case,probability\n0506,1e-30\n0000e315,1e-20\nNA,1e-30\n"
    first, second, third = score(text, positive="detached")["probability"]
    assert 1 - 1e-15 < second < first == third <= 1


@pytest.mark.parametrize(
    ("classes", "cells", "numbers"),
    [
        (["1", "2", "3"], ["1.0", "3", "0"], [0, 2, -1]),
        (["-1", "0", "1"], ["-1.0", "1", "2"], [0, 2, -1]),
        (["none", "mild"], ["none", "None", "none"], [0, 0, 0]),
    ],
)
def test_a_class_may_be_named_like_a_number_or_a_blank(score, classes, cells, numbers):
    rows = "".join(f"{case},{cell}\n" for case, cell in zip(TRUTH.index, cells, strict=True))
    assert score(f"case,label\n{rows}", Classification(classes=classes))["predicted"] == numbers


def test_three_classes_by_probability_or_by_name(score):
    task = Classification(classes=["a", "b", "c"])
    header = "case,probability_c,probability_a,probability_b\n"
    scores = score(header + "0506,0.7,0.1,0.2\n0000e315,0.1,0.3,0.6\nNA,0.5,,0.5\n", task)
    assert (scores["predicted"], scores["probability_0"]) == ([2, 1, -1], [0.1, 0.3, -1])
    assert score("case,label\n0506,C\n0000e315,1\nNA,3\n", task)["predicted"] == [2, 1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,probability\n0506,-2\n0000e315,0.3\nNA,4\n", "from -2 to 4, like logits"),
        ("case,probability\n0506,95\n0000e315,0.3\nNA,40\n", "like percentages"),
        ("case,probability\n0506,95%\n", "holds percentages"),
        ("case,probability\n0506,1\n0506,0\n", "give '0506' different values"),
        ("case,probability\na/0506.png,1\nb/0506.png,1\n", "both stand for the case '0506'"),
        ("case,prob\n0506,1\n", "no values under 'label' or 'probability'"),
        ("case,label,probability\n0506,1,0.2\n0000e315,0,0.8\n", "'label' may hold the truth"),
        ("case,label,probability\n0506,1,0.5\n0000e315,0,0.5\n", "'label' may hold the truth"),
        ("case,label,y_pred\n0506,1,0\n", "column 'y_pred', so 'label' may hold the truth"),
    ],
)
def test_a_fault_of_the_whole_table_is_named(score, text, cause):
    with pytest.raises(FileError, match=cause):
        score(text)
