import doctest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from medpodium import FileError, InputError, score_arrays, score_files
from medpodium.config.metrics import MASK, PIXEL_COUNTS
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from support.shapes import label_map, random_case

EVERYTHING = {"metrics": [*MASK, *PIXEL_COUNTS], "tolerance": 1.9}
cases = st.builds(random_case, st.integers(1000, 10**6), st.sampled_from([2, 3]))


def assert_same(first, second, but=()):
    first, second = (table.drop(columns=list(but)) for table in (first, second))
    pd.testing.assert_frame_equal(first, second, rtol=1e-12, atol=1e-12)


def test_overlap_on_paper():
    scores = score_arrays([[1, 1, 1, 1, 0, 0, 0]], [[0, 0, 0, 1, 1, 0, 0]], **EVERYTHING).loc["1"]
    assert list(scores[["tp", "fp", "fn", "tn"]]) == [1, 1, 3, 2]
    assert list(scores[["dice", "iou", "volume_similarity"]]) == pytest.approx([1 / 3, 0.2, 2 / 3])


def test_empty_masks():
    reference, prediction = np.zeros((2, 3, 4, 4), int)
    reference[1, 1, 1], prediction[1, 2, 2] = 1, 2
    table = score_arrays(reference, prediction, (1, 1, 3), labels=[1, 2, 3], **EVERYTHING)
    assert list(table["status"]) == ["empty_prediction", "empty_reference", "both_empty"]
    for share in ("dice", "iou", "volume_similarity", "surface_dice"):
        assert list(table[share]) == [0, 0, 1]
    for distance in ("hd95_mm", "hd_mm", "assd_mm"):
        assert list(table[distance]) == [13, 13, 0]  # the diagonal of 3 × 4 × 12 mm
    assert list(table["betti0"]) == [0, 1, 0]
    assert list(table["euler_difference"]) == [1, 1, 0]


@given(cases)
def test_swapping_changes_only_what_describes_the_prediction(case):
    a, b, spacing = case
    there, back = (
        score_arrays(a, b, spacing, **EVERYTHING),
        score_arrays(b, a, spacing, **EVERYTHING),
    )
    back[["fp", "fn"]] = back[["fn", "fp"]]
    assert_same(there, back, but=["betti0", "betti1", "betti2"])


@given(cases, st.data())
def test_flipping_and_permuting_axes_change_nothing(case, data):
    a, b, spacing = case
    order = data.draw(st.permutations(range(a.ndim)))
    flips = tuple(data.draw(st.sets(st.sampled_from(order))))
    turned = [np.flip(mask, flips).transpose(order) for mask in (a, b)]
    expected = score_arrays(a, b, spacing, **EVERYTHING)
    assert_same(score_arrays(*turned, np.take(spacing, order), **EVERYTHING), expected)


@given(cases, st.integers(0, 9), st.integers(0, 9))
def test_padding_changes_only_the_true_negatives(case, before, after):
    a, b, spacing = case
    padded = [np.pad(mask, (before, after)) for mask in (a, b)]
    expected = score_arrays(a, b, spacing, **EVERYTHING)
    assert_same(score_arrays(*padded, spacing, **EVERYTHING), expected, but=["tn"])


@pytest.mark.parametrize("shape", [(30, 40), (9, 11, 13), (70, 90, 101)])  # the last in two blocks
def test_labels_and_regions_score_as_their_binary_masks(shape):
    numbers = np.array([0, 2, 7, 300])
    a, b = numbers[label_map(1, shape)], numbers[label_map(2, shape)]
    regions = {"outer": [2, 300], "whole": [300, 2, 7], "absent": [8, 9]}
    table = score_arrays(a, b, 0.7, labels=[300, 7], regions=regions, **EVERYTHING)
    assert list(table.index) == ["300", "7", "outer", "whole", "absent"]
    for name, members in ({"300": [300], "7": [7]} | regions).items():
        alone = score_arrays(np.isin(a, members), np.isin(b, members), 0.7, **EVERYTHING)
        assert table.loc[name].to_dict() == alone.iloc[0].to_dict()


def test_a_label_beyond_the_arrays_type_is_empty():
    mask = np.full((2, 2), 44, np.uint8)  # 300 modulo 256
    assert list(score_arrays(mask, mask, labels=[300, 44])["status"]) == ["both_empty", "ok"]
    assert list(score_arrays(mask, mask, labels=[300])["status"]) == ["both_empty"]


def test_numpy_arguments_and_read_only_arrays_work():
    a = label_map(0)
    a.flags.writeable = False
    table = score_arrays(a[..., None], a.astype(">f4"), np.ones(3), labels=np.arange(1, 3))
    assert table["dice"].to_dict() == {"1": 1, "2": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prediction": np.ones((3, 2))}, r"shape \(3, 2\), the reference \(2, 2\)"),
        ({"prediction": np.full((2, 2), 0.7)}, "prediction holds fractions.*probability"),
        ({"prediction": np.full((2, 2), "a")}, "prediction holds values of type"),
        ({"reference": np.full((2, 2), -1)}, "reference holds -1"),
        ({"reference": np.ones((1, 2, 2, 2))}, "two or three axes"),
        ({"spacing_mm": (1, 1, 1)}, "one positive number or 2"),
        ({"spacing_mm": 0}, "one positive number or 2"),
        ({"metrics": ["dcie"]}, "Did you mean 'dice'"),
        ({"metrics": ["surface_dice"]}, "needs a tolerance"),
        ({"tolerance": -1}, "0 or more"),
        ({"labels": [0]}, "Labels run from 1"),
        ({"regions": {"core": []}}, "Region 'core'"),
        ({"labels": [1], "regions": {"1": [2]}}, "both a label and a region"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(InputError, match=message):
        score_arrays(**{"reference": np.ones((2, 2)), "prediction": np.ones((2, 2))} | change)


def test_files_score_as_their_arrays(tmp_path):
    a, b, spacing = label_map(0, labels=2), label_map(1), (3, 0.75, 0.5)
    write_mask(tmp_path / "a.nii.gz", a, Grid(a.shape, spacing))
    write_mask(tmp_path / "b.nrrd", b, Grid(a.shape, spacing))
    write_mask(tmp_path / "c.nrrd", b, Grid(a.shape, (1, 1, 1)))
    table = score_files(tmp_path / "a.nii.gz", str(tmp_path / "b.nrrd"), **EVERYTHING)
    assert_same(table, score_arrays(a, b, spacing, **EVERYTHING))
    with pytest.raises(FileError, match=r"c\.nrrd: is on a grid of"):
        score_files(tmp_path / "a.nii.gz", tmp_path / "c.nrrd")


def test_white_is_a_label_beside_other_greys(tmp_path):
    a = np.uint8([[0, 128, 255]]).repeat(8, 0).repeat(8, 1)
    Image.fromarray(a).save(tmp_path / "a.png")
    Image.fromarray(a * (a == 255)).save(tmp_path / "b.png")
    table = score_files(tmp_path / "a.png", tmp_path / "b.png")
    assert table["dice"].to_dict() == {"128": 0, "255": 1}


def test_the_manuals_example_runs_as_written():
    page = Path(__file__).parents[2] / "docs" / "scoring.md"
    result = doctest.testfile(str(page), False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted > 0
    assert result.failed == 0
