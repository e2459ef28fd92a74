import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.matching import masks_by_case
from medpodium.io.submitted import save_failures, unpack_predictions
from medpodium.score.kept import Memory
from medpodium.score.stage import Submission, score_method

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
    return score_method(TASK, ["f1"], CASES, folder, Submission(folder / "team"), 1)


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


LENGTHS = Measurement(truth=["LCC", "HV"])
SUBJECTS = pd.DataFrame({"case": ["sub-1", "sub-2", "sub-3"], "split": "test"}).assign(
    truth_LCC="10", truth_HV="20", truth="1"
)


def test_fetas_files_are_read_case_by_case_and_a_broken_one_costs_its_case_alone(tmp_path):
    marks = np.zeros((3, 3, 12), np.uint8)
    marks[1, 1, [0, 11]] = 1
    for case in ("sub-1", "sub-2"):
        path = tmp_path / case / "anat" / f"{case}_rec-mial_T2w_meas.nii.gz"
        write_mask(path, marks, Grid(marks.shape, (1.0, 1.0, 1.0)))
    (tmp_path / "sub-1/anat/sub-1_rec-mial_T2w_biom.csv").write_text("\tLCC\tHV\n0\t12\t15\n")
    (tmp_path / "sub-3_biom.csv").write_text("<html>")
    scores, problems = score_method(LENGTHS, [], SUBJECTS, tmp_path, Submission(tmp_path), 1)
    errors = scores.query("metric == 'error_percent'").dropna()
    assert errors[["case", "label", "value"]].to_numpy().tolist() == [
        ["sub-1", "LCC", 20],
        ["sub-1", "HV", 25],
        ["sub-2", "LCC", 10],
    ]
    assert problems.to_numpy().tolist() == [
        ["sub-2", "missing", "'HV' is blank"],
        ["sub-3", "unreadable", "sub-3_biom.csv has none of the columns LCC, HV"],
    ]


@pytest.mark.parametrize(
    ("task", "good"),
    [
        (LENGTHS, "case,LCC,HV\nsub-1,1,1"),
        (Classification(classes=["a", "b"]), "case,label\nsub-1,a"),
        (Classification(classes=["a", "b", "c"]), "case,label\nsub-1,a"),
    ],
)
def test_a_team_with_nothing_usable_keeps_every_row_and_stops_nobody(tmp_path, task, good):
    (tmp_path / "good.csv").write_text(good)
    (tmp_path / "bad.csv").write_text("id,answer\n1,2")
    (usable, _), (scores, problems) = (
        score_method(task, [], SUBJECTS, tmp_path, Submission(tmp_path / name, team=True), 1)
        for name in ("good.csv", "bad.csv")
    )
    rows = ["case", "label", "metric"]
    assert scores[rows].to_numpy().tolist() == usable[rows].to_numpy().tolist()
    assert scores["value"].isna().all()
    assert set(problems["status"]) == {"unreadable"}
    assert problems["detail"].iloc[0].startswith("bad.csv has no column 'case'")
    with pytest.raises(FileError, match="has no column 'case'"):
        score_method(task, [], SUBJECTS, tmp_path, Submission(tmp_path / "bad.csv"), 1)


def test_a_broken_reference_stops_a_teams_scoring_too(tmp_path):
    (tmp_path / "team").mkdir()
    with pytest.raises(FileError, match="t1.png"):
        score_method(TASK, ["dice"], CASES, tmp_path, Submission(tmp_path / "team", team=True), 1)


def test_a_damaged_archive_is_named_by_scoring(tmp_path):
    (tmp_path / "a.zip").write_text("<html>")
    unpack_predictions(tmp_path / "a.zip", tmp_path / "job/files")
    submission = Submission(tmp_path / "job/files", tmp_path / "job")
    with pytest.raises(FileError, match="^a.zip: is damaged"):
        score_method(LENGTHS, [], SUBJECTS, tmp_path, submission, 1)


TWO = Classification(classes=["a", "b"])


def test_a_model_that_answers_nothing_is_told_why(tmp_path):
    (table := tmp_path / "predictions.csv").write_text("case,label\n")
    save_failures(tmp_path, dict.fromkeys(SUBJECTS["case"], ("missing", "did not load")))
    submission = Submission(table, tmp_path, team=True)
    _, problems = score_method(TWO, [], SUBJECTS, tmp_path, submission, 1)
    assert problems[["status", "detail"]].to_numpy().tolist() == [["missing", "did not load"]] * 3
    with pytest.raises(FileError, match="did not load"):
        score_method(TWO, [], SUBJECTS, tmp_path, Submission(table, tmp_path), 1)


@pytest.mark.parametrize(
    ("task", "text", "failed"),
    [
        (TWO, "case,probability\nsub-1,1e 5\nsub-2,1\nsub-3,0", 1),
        (TWO, f"case,label\nsub-1,{'9' * 5000}\nsub-2,1\nsub-3,0", 1),
        (LENGTHS, "case,LCC,HV\nsub-1,1e308,1\nsub-2,1,1\nsub-3,1,1", 1),
        (LENGTHS, 'case,"LCC\n",1,1,1,1,1', 3),
    ],
    ids=["exponent", "digits", "overflow", "quote"],
)
def test_an_odd_cell_is_unreadable(tmp_path, task, text, failed):
    (path := tmp_path / "a.csv").write_text(text)
    _, problems = score_method(task, [], SUBJECTS, tmp_path, Submission(path, team=True), 1)
    assert list(problems["status"]) == ["unreadable"] * failed


@pytest.mark.parametrize("suffix", [".csv", ".zip"])
def test_a_name_that_is_not_utf8_is_spelt_out(tmp_path, suffix):
    (path := tmp_path / os.fsdecode(b"caf\xe9")).with_suffix(suffix).write_text("<html>")
    if suffix == ".zip":
        unpack_predictions(path.with_suffix(suffix), tmp_path / "files")
    submission = Submission(path.with_suffix(suffix), tmp_path, team=True)
    _, problems = score_method(TWO, [], SUBJECTS, tmp_path, submission, 1)
    assert problems["detail"].iloc[0].startswith(rf"caf\xe9{suffix} ")


def test_kept_scores_that_a_crash_left_empty_are_forgotten(tmp_path):
    (kept := tmp_path / "kept.json").touch()
    assert Memory("", [kept], kept).recall() == {}


def test_a_trainers_masks_do_not_pass_for_those_of_a_private_test_set(tmp_path):
    (tmp_path / "fold_0/validation").mkdir(parents=True)
    (tmp_path / "fold_0/validation/1.png").touch()
    cases = CASES.assign(truth="test/labelsTr/" + CASES["case"] + ".png")
    with pytest.raises(FileError, match="holds a trainer's validation masks"):
        masks_by_case(tmp_path, cases)


def test_an_extra_id_stays_text_in_a_spreadsheet(tmp_path):
    (tmp_path / "a.csv").write_text("case,LCC\nsub-1,1\n=1+1,2")
    _, problems = score_method(LENGTHS, [], SUBJECTS, tmp_path, Submission(tmp_path / "a.csv"), 1)
    assert list(problems.query("status == 'extra'")["case"]) == ["'=1+1"]
