import math

import numpy as np
import pytest

from medpodium import score_arrays
from support.oracles import official_distances
from support.shapes import blobs, random_case

DISTANCES = ["hd95", "hd", "assd", "surface_dice"]


def measure(reference, prediction, spacing, metrics=DISTANCES, tolerance=1.0):
    table = score_arrays(reference, prediction, spacing, metrics=metrics, tolerance=tolerance)
    return table.drop(columns="status").iloc[0].to_dict()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_random_shapes_equal_surface_distance(dimensions):
    for seed in range(120):
        case, tolerance = random_case(seed, dimensions), [0, 0.5, 1, 2.7, 15][seed % 5]
        expected = pytest.approx(official_distances(*case, tolerance), abs=1e-9)
        assert measure(*case, tolerance=tolerance) == expected, seed
        # Asked for alone, these two stop searching early.
        alone = measure(*case, ["hd95"]) | measure(*case, ["surface_dice"], tolerance)
        assert alone == pytest.approx({name: expected.expected[name] for name in alone}), seed


def test_large_shapes_far_apart_equal_surface_distance():
    rng = np.random.default_rng(0)
    reference, prediction = np.zeros((2, 60, 70, 150), bool)
    reference[:35, 5:45, :70] = blobs(rng, (35, 40, 70))
    prediction[20:, 30:, 60:] = blobs(rng, (40, 40, 90))
    case = reference, prediction, (1.1, 0.6, 0.45)
    assert measure(*case, tolerance=12) == pytest.approx(official_distances(*case, 12), abs=1e-9)


def test_two_voxels_on_paper():
    reference, prediction = np.zeros((2, 1, 1, 11), bool)
    reference[..., 0] = prediction[..., 10] = True
    # Four corners of each are 9 voxels from the other, and four are 10.
    expected = {"hd95_mm": 30, "hd_mm": 30, "assd_mm": 28.5, "surface_dice": 0.5}
    assert measure(reference, prediction, (0.5, 0.8, 3), tolerance=27) == pytest.approx(expected)


@pytest.mark.parametrize(("axis", "expected"), [(0, 1.0), (1, 1.6), (2, 6.0)])
def test_each_axis_has_its_own_spacing(axis, expected):
    reference = np.zeros((12, 12, 12), bool)
    reference[2:8, 2:8, 2:8] = True
    moved = np.roll(reference, 2, axis)
    assert measure(reference, moved, (0.5, 0.8, 3))["hd_mm"] == pytest.approx(expected)


def test_a_distant_blob_counts_once_it_has_over_5_percent_of_the_surface():
    reference = np.zeros((20, 20, 80), bool)
    reference[2:18, 2:18, 2:18] = True
    small, large = reference.copy(), reference.copy()
    small[8:11, 8:11, 70:73] = True  # 3% of the prediction's surface
    large[8:13, 8:13, 70:75] = True  # 8%, but under 5% of the two surfaces pooled
    assert measure(reference, small, 1)["hd95_mm"] == 0
    assert 52 <= measure(reference, large, 1)["hd95_mm"] <= 57


@pytest.mark.parametrize("shape", [(1, 100), (1, 1, 100)])
def test_a_tie_at_exactly_95_percent_falls_as_in_surface_distance(shape):
    reference = np.zeros(shape, bool)
    reference[..., :57:3] = True
    prediction = reference.copy()
    prediction[..., 99] = True  # the twentieth voxel
    cases = [(reference, prediction, (step / 10,) * len(shape)) for step in range(1, 20)]
    expected = [official_distances(*case, 1)["hd95_mm"] for case in cases]
    assert 0 < np.count_nonzero(expected) < len(cases)  # it falls on either side
    assert [measure(*case, ["hd95"])["hd95_mm"] for case in cases] == pytest.approx(expected)


def test_outside_the_grid_is_background():
    filled, inner = np.ones((6, 6), bool), np.pad(np.ones((4, 4), bool), 1)
    assert measure(filled, inner, None)["hd_px"] == pytest.approx(math.sqrt(2))
