import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.config.tasks import Segmentation
from medpodium.io.errors import FileError
from medpodium.score.stage import masks_by_case, score_method

TASK = Segmentation(labels={1: "lesion"})
CASES = pd.DataFrame(
    {
        "case": ["1", "2"],
        "image": ["x1.png", "x2.png"],
        "truth": ["t1.png", "t2.png"],
        "split": "test",
    }
)


def score(folder, *names, shape=(2, 2)):
    (folder / "team").mkdir()
    for name in CASES["truth"]:
        Image.fromarray(np.array([[255, 255], [0, 0]], np.uint8)).save(folder / name)
    for name in names:
        Image.new("L", shape, 255).save(folder / "team" / name)
    return score_method(TASK, ["f1"], CASES, folder, folder / "team", None, 1)


@pytest.mark.parametrize("name", ["1.png", "mask_x1.png", "t1.png"])
def test_masks_may_be_named_after_the_case_its_image_or_its_reference(tmp_path, name):
    scores, problems = score(tmp_path, name, "other.png")
    assert scores.dropna().set_index("metric")["value"].to_dict() == {
        "tp": 2,
        "fp": 2,
        "fn": 0,
        "tn": 0,
    }
    assert problems[["case", "status"]].to_numpy().tolist() == [
        ["2", "missing"],
        ["other", "extra"],
    ]


def test_a_method_that_matches_no_case_is_an_error_that_shows_both_namings(tmp_path):
    with pytest.raises(FileError, match=r"any of the cases 1, 2\. It has 1_pred"):
        score(tmp_path, "1_pred.png")


def test_a_method_with_no_usable_mask_is_an_error_that_says_why(tmp_path):
    with pytest.raises(FileError, match="no usable prediction.*3 × 3 pixels"):
        score(tmp_path, "1.png", shape=(3, 3))


def test_names_that_fit_two_cases_are_matched_only_if_one_way_is_complete(tmp_path):
    cases = CASES.assign(image=["0.png", "1.png"])
    for name in ("1.png", "2.png", "a/overview.png", "b/overview.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    masks = {"1": tmp_path / "1.png", "2": tmp_path / "2.png"}
    assert masks_by_case(tmp_path, cases) == (masks, ["overview", "overview"])
    (tmp_path / "0.png").touch()
    with pytest.raises(FileError, match="1.png: could be the mask of case '1' or of '2'"):
        masks_by_case(tmp_path, cases)
