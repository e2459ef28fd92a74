import math

import numpy as np
import pytest
from PIL import Image

from medpodium import FileError, score_folders


@pytest.fixture
def folder(tmp_path):
    """Write a folder of PNGs, each from its rows."""

    def write(name, **cases):
        (tmp_path / name).mkdir()
        for case, rows in cases.items():
            Image.fromarray(np.uint8(rows)).save(tmp_path / name / f"{case}.png")
        return tmp_path / name

    return write


def test_every_label_of_any_reference_is_scored(folder):
    references = folder("truth", a=[[0, 0]], b=[[1, 0]], c=[[1, 5]])
    predictions = folder("unet", a=[[0, 5]], b=[[1, 2]], c=[[1, 5]], d=[[0, 0]])
    result = score_folders(references, predictions, metrics=["dice"])
    assert result.scores[["method", "case", "label", "status"]].to_numpy().tolist() == [
        ["unet", "a", "1", "both_empty"],
        ["unet", "a", "5", "empty_reference"],
        ["unet", "b", "1", "unreadable"],
        ["unet", "b", "5", "unreadable"],
        ["unet", "c", "1", "ok"],
        ["unet", "c", "5", "ok"],
    ]
    assert result.ignored == {"unet": ["d.png"]}


def test_thin_labels_after_a_binary_reference_are_not_taken_for_shades(folder):
    references = folder("truth", a=[[1] * 7], b=[range(7)])
    scores = score_folders(references, references, metrics=["tp"]).scores
    assert list(scores["value"]) == [7, 0, 0, 0, 0, 0] + [1] * 6


def test_white_is_one_label_throughout(folder):
    references = folder("truth", a=[[0, 255, 255]], b=[[0, 128, 255]])
    scores = score_folders(references, references, metrics=["tp"]).scores
    assert list(scores["label"]) == ["128", "255"] * 2
    assert list(scores["value"]) == [0, 2, 1, 1]


@pytest.mark.parametrize("label", [1, 255])
def test_black_and_white_answers_to_either_number(folder, label):
    references = folder("truth", a=[[0, 255, 255]])
    scores = score_folders(references, references, labels=[label], metrics=["tp"]).scores
    assert scores[["label", "value"]].to_numpy().tolist() == [[str(label), 2]]


def test_labels_that_are_not_asked_for_are_allowed(folder):
    references = folder("truth", a=[[1, 2, 3]])
    scores = score_folders(references, references, labels=[2], metrics=["dice"]).scores
    assert scores[["label", "value", "status"]].to_numpy().tolist() == [["2", 1, "ok"]]


def test_the_summary_prices_failures_and_also_leaves_empty_references_out(folder):
    line, blank = np.zeros((2, 3, 4))
    line[0] = 1
    dots = line * [1, 0, 1, 0]
    references = folder("truth", a=line, b=line, c=line, d=blank, e=blank)
    predictions = folder("unet", a=dots, b=blank, d=blank)  # c and e are missing
    metrics = ["dice", "hd", "euler_difference", "betti0"]
    summary = score_folders(references, predictions, metrics=metrics).summary.set_index("metric")
    assert list(summary.index) == ["dice", "hd_px", "euler_difference", "betti0"]
    # The diagonal is 5, and the worst real Euler difference 1.
    assert list(summary["mean"]) == pytest.approx([(2 / 3 + 1) / 5, 16 / 5, 6 / 5, 2 / 3])
    assert list(summary["mean_present"]) == pytest.approx([2 / 9, 11 / 3, 4 / 3, 1])
    assert summary[["cases", "failed", "cases_present"]].to_numpy().tolist() == [[5, 2, 3]] * 4


def test_a_label_that_no_reference_has_has_no_mean_where_present(folder):
    references = folder("truth", a=[[1]])
    summary = score_folders(references, references, labels=[2], metrics=["dice"]).summary
    assert summary["mean"].item() == 1
    assert math.isnan(summary["mean_present"].item())


def test_a_folder_with_no_references_is_an_error(folder):
    with pytest.raises(FileError, match="truth: holds no mask"):
        score_folders(folder("truth"), folder("unet", a=[[1]]))
