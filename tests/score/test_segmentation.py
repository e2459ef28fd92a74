import itertools
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import medpodium
from medpodium.config.metrics import DEFAULT_MASK_METRICS, MASK, PIXEL_COUNTS
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.matching import find_masks
from medpodium.score.segmentation import (
    BlankReference,
    MaskScoring,
    describe_references,
    score_cases,
    score_methods,
)
from support.shapes import label_map

SCORING = MaskScoring([1, 2, 3], ["dice", "hd95"])
GRID = Grid((12, 14, 16), (3.0, 0.75, 0.5))


@pytest.fixture
def truth(tmp_path):
    write_mask(tmp_path / "truth.nii.gz", label_map(0), GRID)
    return tmp_path / "truth.nii.gz"


def python(code, *arguments):
    """The output of a fresh interpreter."""
    source = Path(medpodium.__file__).parents[1]
    command = [sys.executable, "-c", f"import sys; sys.path[0] = {str(source)!r}\n{code}"]
    return subprocess.check_output([*command, *arguments], text=True).strip()


def test_fetal_brains_equal_the_official_code(samples):
    folder = samples / "fetal"
    methods = {name: find_masks(folder / "predictions" / name) for name in ("neighbour", "warped")}
    scoring = MaskScoring(range(1, 8), DEFAULT_MASK_METRICS)
    scores = score_methods(find_masks(folder / "atlas"), methods, scoring)
    key = ["method", "case", "label"]
    found = scores.pivot(index=key, columns="metric", values="value").drop(columns="iou")
    expected = pd.read_csv(folder / "expected_scores.csv", dtype={"label": str}, index_col=key)
    assert len(found) == len(expected) == 210
    np.testing.assert_allclose(found, expected.loc[found.index, found.columns], rtol=0, atol=1e-8)


def test_all_48_orientations_score_exactly_as_the_aligned_file(tmp_path):
    affine = np.diag([0.5, 0.8, 3, 1])
    affine[:3] = nib.eulerangles.euler2mat(0.3, -0.7, 0.2) @ affine[:3]
    affine[:3, 3] = 91.3, -120.7, 40
    nib.save(nib.Nifti1Image(label_map(0), affine), tmp_path / "truth.nii")
    prediction, predictions = nib.Nifti1Image(label_map(1), affine), {}
    signs = itertools.product((1, -1), repeat=3)
    for i, turn in enumerate(itertools.product(itertools.permutations(range(3)), signs)):
        predictions[str(i)] = tmp_path / f"{i}.nii"
        nib.save(prediction.as_reoriented(np.transpose(turn)), predictions[str(i)])
    references = dict.fromkeys(predictions, tmp_path / "truth.nii")
    scores = score_cases(references, predictions, MaskScoring([1, 2, 3], list(MASK), tolerance=1))
    assert set(scores["status"]) == {"ok"}
    values = scores["value"].to_numpy().reshape(48, -1)
    assert (values == values[0]).all()


def test_failed_cases_keep_their_rows_and_say_why(truth, tmp_path):
    files = {name: tmp_path / f"{name}.nii.gz" for name in ("cut", "grid", "label", "gone")}
    files["cut"].write_bytes(truth.read_bytes()[:-50])
    write_mask(files["grid"], label_map(0), Grid(GRID.shape, (1, 1, 1)))
    write_mask(files["label"], label_map(0, labels=4), GRID)
    references = dict.fromkeys(["right", "absent", *files], truth)
    scores = score_cases(references, files | {"right": truth, "extra": truth}, SCORING)

    assert list(scores) == ["case", "label", "metric", "value", "status", "detail"]
    rows = list(itertools.product(references, "123", ["dice", "hd95_mm"]))
    assert list(zip(scores["case"], scores["label"], scores["metric"], strict=True)) == rows
    np.testing.assert_array_equal(scores["value"], [1, 0] * 3 + [np.nan] * 30)
    cases = scores.drop_duplicates("case").set_index("case")
    statuses = ["ok", "missing", "unreadable", "wrong_grid", "unreadable", "unreadable"]
    assert list(cases["status"]) == statuses
    assert cases["detail"]["right"] == ""
    assert "cut.nii.gz is cut short" in cases["detail"]["cut"]
    assert "does not have: 4" in cases["detail"]["label"]
    assert not cases["detail"].str.contains(str(tmp_path), regex=False).any()


@pytest.mark.parametrize("cores", [1, 2])
def test_a_broken_reference_raises_even_with_no_prediction(truth, tmp_path, cores):
    (tmp_path / "broken.nii.gz").write_bytes(truth.read_bytes()[:-50])
    references = {"a": truth, "b": tmp_path / "broken.nii.gz"}
    with pytest.raises(FileError, match=r"broken\.nii\.gz: is cut short"):
        score_cases(references, {}, SCORING, cores)
    with pytest.raises(FileError, match=r"broken\.nii\.gz: is cut short"):
        describe_references(references, SCORING, cores)


def test_controls_are_scored_on_their_stated_shape(tmp_path):
    Image.new("L", (8, 12)).save(tmp_path / "image.jpg")
    predictions = {}
    for name, shape in {"resized": (4, 4), "native": (12, 8), "other": (8, 12)}.items():
        mask = np.zeros(shape, bool)
        mask[: shape[0] // 2, : shape[1] // 4] = True
        predictions[name] = tmp_path / f"{name}.png"
        write_mask(predictions[name], mask, Grid(shape))
    references = dict.fromkeys(predictions, BlankReference((4, 4), tmp_path / "image.jpg"))
    scores = score_cases(references, predictions, MaskScoring([1], PIXEL_COUNTS))
    np.testing.assert_array_equal(scores["value"], [0, 2, 0, 14] * 2 + [np.nan] * 4)
    assert list(scores["status"][::4]) == ["empty_reference", "empty_reference", "wrong_grid"]


def test_describing_references(tmp_path):
    write_mask(tmp_path / "a.mha", np.array([[[1, 1, 2, 0]] * 4] * 3), Grid((3, 4, 4), (1, 1, 3)))
    references = {"a": tmp_path / "a.mha", "b": BlankReference((3, 4), tmp_path / "unread.png")}
    scoring = MaskScoring([1, 2], ["dice"], {"both": [1, 2], "two": [2]})
    assert describe_references(references, scoring).to_numpy().tolist() == [
        ["a", "both", 36, 48, 13],
        ["a", "two", 12, 48, 13],
        ["b", "both", 0, 12, 5],
        ["b", "two", 0, 12, 5],
    ]


def test_no_cases_give_an_empty_table():
    assert score_cases({}, {}, SCORING, cores=2).shape == (0, 6)


def test_spawned_workers_give_the_same_table(tmp_path):
    for i in range(5):
        write_mask(tmp_path / f"{i}.png", label_map(i, (20, 30)), Grid((20, 30)))
    code = """
import multiprocessing, pathlib
from medpodium.score.segmentation import MaskScoring, score_cases
multiprocessing.set_start_method("spawn")
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
scoring = MaskScoring([1, 2, 3], ["dice", "tp"])
work = dict(zip("abcd", files)), dict(zip("abcd", files[1:])), scoring
one, two = score_cases(*work, cores=1), score_cases(*work, cores=2)
print(len(one), one.equals(two), {"numba", "SimpleITK", "scipy", "rich"} & set(sys.modules))
"""
    assert python(code, tmp_path) == "24 True set()"
