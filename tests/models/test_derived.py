import numpy as np
import pandas as pd
import pytest

from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.data.table import scored_cases
from medpodium.io.grids import Grid
from medpodium.io.masks import read_mask, write_mask
from medpodium.io.submitted import load_failures
from medpodium.io.tables import write_table
from medpodium.models.answers import save_files, segmentation_files
from medpodium.models.detection import detect
from medpodium.models.ensembles import combine
from medpodium.models.members import Member
from medpodium.models.regression import regress, sizes_of
from medpodium.preprocess.window import Window
from medpodium.score.stage import Submission, score_method

BINARY, LESION = Classification(classes=["no", "yes"]), Segmentation(labels={1: "lesion"})


def cases_of(*names, truth="0"):
    return pd.DataFrame({"case": names, "image": "", "truth": truth, "split": "test", "fold": ""})


def member(name, task, cases, predictions, **options):
    """A method as the workflow leaves it: its predictions, and their scores."""
    submission = Submission(predictions, **options)
    scores, _ = score_method(task, ["dice"], cases, predictions.parent, submission, 1)
    write_table(scores, predictions.with_suffix(".scores"), exact=True)
    scored = scored_cases(cases)
    return Member(name, predictions.with_suffix(".scores"), predictions, scored, submission.answers)


def from_tables(folder, task, cases, *tables):
    members = []
    for number, (name, text, *positive) in enumerate(tables):
        (path := folder / f"{number}.csv").write_text(text.replace(" ", "\n"))
        members.append(member(name, task, cases, path, positive=next(iter(positive), None)))
    return members


def answers(folder):
    return pd.read_csv(folder / "predictions.csv", index_col="case", float_precision="round_trip")


def test_a_vote_and_a_mean_can_differ(tmp_path):
    members = from_tables(
        tmp_path,
        BINARY,
        cases_of("a", "b"),
        ("p", "case,probability a,0.6 b,0.3"),
        ("q", "case,probability a,0.4 b,0.6", "no"),  # so 0.6 and 0.4 of yes
        ("r", "case,label a,no b,yes"),
    )
    combine(members, False, BINARY, tmp_path / "mean")
    combine(members, True, BINARY, tmp_path / "vote")
    assert list(answers(tmp_path / "mean")["probability"]) == pytest.approx([1.2 / 3, 1.7 / 3])
    assert list(answers(tmp_path / "vote")["probability"]) == pytest.approx([2 / 3, 1 / 3], 1e-5)


def test_runs_share_their_methods_vote_and_probabilities_break_a_tie(tmp_path):
    runs = [("p", "case,probability a,0.6 b,0.9")] * 3
    members = from_tables(
        tmp_path, BINARY, cases_of("a", "b"), *runs, ("q", "case,probability a,0.1 b,0.4")
    )
    combine(members, True, BINARY, tmp_path / "out")
    chances = answers(tmp_path / "out")["probability"]
    assert chances["a"] < 0.5 < chances["b"]
    assert list(chances) == pytest.approx([0.5, 0.5])


def test_three_classes_are_averaged_by_name_and_a_members_failure_fails_the_case(tmp_path):
    task = Classification(classes=["x", "y", "z"])
    members = from_tables(
        tmp_path,
        task,
        cases_of("a", "b"),
        ("p", "case,probability_z,probability_y,probability_x a,0.5,0.3,0.2 b,1,0,0"),
        ("q", "case,label a,y"),
    )
    combine(members, False, task, tmp_path / "out")
    assert answers(tmp_path / "out").to_dict("index") == {
        "a": pytest.approx({"probability_x": 0.1, "probability_y": 0.65, "probability_z": 0.25})
    }
    assert load_failures(tmp_path / "out")["detail"].to_dict() == {
        "b": "'q' has no answer for this case"
    }


def test_quantities_are_averaged_one_by_one(tmp_path):
    task, cases = Measurement(truth=["u", "v"]), cases_of("a").assign(truth_u="1", truth_v="1")
    members = from_tables(tmp_path, task, cases, ("p", "case,u,v a,2,3"), ("q", "case,u,v a,5,"))
    combine(members, False, task, tmp_path / "out")
    assert answers(tmp_path / "out").fillna(-1).loc["a"].to_dict() == {"u": 3.5, "v": -1}


def segmenter(folder, name, chances):
    """A method that keeps its probabilities for the one case, a row of pixels."""
    shape, chances = (1, len(chances)), np.array([chances], np.float32)
    write_mask(folder / "t.png", np.zeros(shape, np.uint8), Grid(shape))
    both = np.stack([1 - chances, chances])
    files = segmentation_files(folder / "t.png", both, Window.whole(shape), [1])
    save_files(folder / name, "a", files)
    return member(name, LESION, cases_of("a", truth="t.png"), folder / name, answers=folder / name)


@pytest.mark.parametrize(("vote", "expected"), [(True, [1, 0, 0]), (False, [0, 1, 0])])
def test_masks_are_combined_pixel_by_pixel(tmp_path, vote, expected):
    rows = {"p": [0.6, 0.4, 0.1], "q": [0.6, 0.4, 0.9], "r": [0.1, 0.9, 0.2]}
    members = [segmenter(tmp_path, name, row) for name, row in rows.items()]
    combine(members, vote, LESION, tmp_path / "out")
    assert read_mask(tmp_path / "out/a.png").voxels.tolist() == [expected]


def test_a_volume_that_is_stored_mirrored_votes_in_the_right_place(tmp_path):
    task, truth = Segmentation(labels={2: "a", 5: "b"}), np.zeros((2, 2, 3), np.uint8)
    truth[0, 0] = [2, 5, 0]
    plain = Grid(truth.shape, (1.0, 1.0, 1.0))
    mirrored = Grid(truth.shape, plain.spacing_mm, (2, 0, 0), (-1, 0, 0, 0, 1, 0, 0, 0, 1))
    write_mask(tmp_path / "t.nii", truth, plain)
    members = []
    for name, voxels, grid in [
        ("p", 0 * truth, plain),
        ("q", truth, plain),
        ("r", truth[..., ::-1], mirrored),
    ]:
        write_mask(tmp_path / name / "a.nii", voxels, grid)
        members.append(member(name, task, cases_of("a", truth="t.nii"), tmp_path / name))
    combine(members, True, task, tmp_path / "out")
    assert (read_mask(tmp_path / "out/a.nii.gz").voxels == truth).all()


def test_an_image_is_as_likely_positive_as_its_likeliest_pixel(tmp_path):
    detect(segmenter(tmp_path, "p", [0.125, 0.375, 0]), LESION, ["a", "b"], tmp_path / "out")
    assert answers(tmp_path / "out")["probability"].to_dict() == {"a": 0.375}
    assert list(load_failures(tmp_path / "out").index) == ["b"]


def box(path, sides, spacing=(1.0, 1.0, 1.0)):
    voxels = np.zeros((24, 24, 24), np.uint8)
    voxels[tuple(slice(1, 1 + side) for side in sides)] = 1
    write_mask(path, voxels, Grid(voxels.shape, spacing))


def test_a_tissues_volume_and_extents_are_in_millimetres_whatever_its_pose(tmp_path):
    box(tmp_path / "a.nii", (4, 20, 10), (0.5, 0.5, 0.5))
    box(tmp_path / "b.nii", (20, 10, 4), (0.5, 0.5, 0.5))
    for name in ("a.nii", "b.nii"):
        sizes = sizes_of(tmp_path / name, Segmentation(labels={1: "a", 2: "b"}))
        assert sizes[:8] == pytest.approx([100, 2, 5, 10] * 2)
        assert np.isnan(sizes[8:]).all()


def test_a_length_is_learnt_from_the_other_folds_and_taken_from_the_predicted_mask(tmp_path):
    rng, task = np.random.default_rng(0), Measurement(truth=["long"], covariate="age")
    sides = {
        f"c{n}": (rng.integers(3, 6), rng.integers(6, 10), rng.integers(11, 23)) for n in range(24)
    }
    for case, own in sides.items():
        box(tmp_path / f"{case}.nii", own)
        box(tmp_path / "net" / f"{case}.nii", (4, 8, 16) if case == "c0" else own)
    masks = cases_of(*sides, truth=[f"{case}.nii" for case in sides])
    masks = masks.assign(split="cv", fold=["0", "1"] * 12)
    cases = masks.assign(truth_long=[str(2 * own[2]) for own in sides.values()], age="20")
    source = member("net", LESION, masks, tmp_path / "net")

    def fit(cases, name):
        regress(source, masks, LESION, task, cases, 2, tmp_path, tmp_path / name)
        return answers(tmp_path / name)["long"]

    lengths = fit(cases, "out")
    expected = {case: 2 * own[2] for case, own in sides.items()} | {"c0": 32}
    assert lengths.to_dict() == pytest.approx(expected, rel=0.01)
    changed = fit(cases.assign(truth_long=cases["truth_long"].mask(cases["fold"] == "0", "1")), "b")
    held_out = list(cases["case"][cases["fold"] == "0"])
    assert changed[held_out].equals(lengths[held_out])


def test_probabilities_among_ready_made_masks_count_for_nothing(tmp_path):
    segmenter(tmp_path, "p", [0.125, 0.375, 0])
    ready_made = member("p", LESION, cases_of("a", truth="t.png"), tmp_path / "p")
    detect(ready_made, LESION, ["a"], tmp_path / "out")
    assert answers(tmp_path / "out")["probability"].to_dict() == {"a": 0}


def test_the_ignore_label_is_neither_a_finding_nor_a_tissue(tmp_path):
    task = Segmentation(labels={1: "lesion"}, ignore_label=2)
    voxels = np.full((3, 3, 3), 2, np.uint8)
    write_mask(tmp_path / "p/a.nii", voxels, Grid(voxels.shape, (1.0, 1.0, 1.0)))
    source = member("p", task, cases_of("a", truth="p/a.nii"), tmp_path / "p")
    detect(source, task, ["a"], tmp_path / "out")
    assert answers(tmp_path / "out")["probability"].to_dict() == {"a": 0}
    assert np.isnan(sizes_of(tmp_path / "p/a.nii", task)).all()


def test_masks_that_each_fit_the_truth_and_not_one_another_cost_their_case(tmp_path):
    voxels, members = np.ones((2, 2, 2), np.uint8), []
    write_mask(tmp_path / "t.nii", voxels, Grid(voxels.shape, (1.0, 1.0, 1.0)))
    for name, shift in [("p", 0.04), ("q", -0.04)]:
        grid = Grid(voxels.shape, (1.0, 1.0, 1.0), (shift, 0, 0))
        write_mask(tmp_path / name / "a.nii", voxels, grid)
        members.append(member(name, LESION, cases_of("a", truth="t.nii"), tmp_path / name))
    combine(members, True, LESION, tmp_path / "out")
    assert load_failures(tmp_path / "out")["status"].to_dict() == {"a": "wrong_grid"}
