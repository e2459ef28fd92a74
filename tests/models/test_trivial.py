import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.config.methods import Trivial
from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.io.errors import InputError
from medpodium.models.trivial import predict_trivially

LENGTH = Measurement(truth=["LCC"], covariate="age")


def two_folds(**columns):
    return pd.DataFrame(
        {"case": list("abcdef"), "split": "cv", "fold": list("000111"), **columns}, dtype=str
    )


def answers(folder, baseline, task, cases, folds=2):
    predict_trivially(Trivial(baseline=baseline), task, cases, folds, folder, folder)
    return list(pd.read_csv(folder / "predictions.csv").iloc[:, 1])


def test_the_majority_is_that_of_the_other_folds(tmp_path):
    task = Classification(classes=["no", "yes"])
    assert (
        answers(tmp_path, "majority", task, two_folds(truth=list("110001")))
        == ["no"] * 3 + ["yes"] * 3
    )


def test_the_line_is_fitted_on_the_other_folds_and_skips_blanks(tmp_path):
    # Fold 0 lies on 2x + 1, and fold 1 on 10x.
    cases = two_folds(
        age=["1", "2", "", "3", "4,0", "5"], truth_LCC=["3", "5", "7", "30", "40", ""]
    )
    assert answers(tmp_path, "line", LENGTH, cases) == pytest.approx([10, 20, 35, 7, 9, 11])
    assert answers(tmp_path, "mean", LENGTH, cases) == [35] * 3 + [5] * 3


def test_an_age_that_is_no_number_is_named(tmp_path):
    cases = two_folds(age=["1", "27+3", "3", "3", "4", "5"], truth_LCC="1")
    with pytest.raises(InputError, match=r"'age' of case 'b' is '27\+3'"):
        answers(tmp_path, "line", LENGTH, cases)


def test_a_test_set_alone_gives_nothing_to_learn_from(tmp_path):
    with pytest.raises(InputError, match="no training case"):
        answers(tmp_path, "mean", LENGTH, two_folds(truth_LCC="1").assign(split="test", fold=""), 1)


def test_masks_get_the_commonest_training_label_on_the_references_grid(tmp_path):
    Image.fromarray(np.array([[255, 255, 0]], np.uint8)).save(tmp_path / "m.png")
    cases = two_folds(truth=["m.png"] * 3 + ["blank:2x2"] * 3)
    task = Segmentation(labels={1: "lesion"})
    predict_trivially(Trivial(baseline="majority"), task, cases, 2, tmp_path, tmp_path / "out")
    assert np.asarray(Image.open(tmp_path / "out/a.png")).tolist() == [[0, 0, 0]]
    assert np.asarray(Image.open(tmp_path / "out/d.png")).tolist() == [[255, 255], [255, 255]]
