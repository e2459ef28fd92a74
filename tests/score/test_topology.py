import numpy as np
import pytest

from medpodium import score_arrays
from support.oracles import betti_by_homology, betti_by_labelling
from support.shapes import random_case

BETTI = ["betti0", "betti1", "betti2"]


def betti(mask):
    return tuple(score_arrays(mask, mask, metrics=BETTI).iloc[0][BETTI])


def cube(*holes):
    mask = np.ones((3, 3, 3), bool)
    for hole in holes:
        mask[hole] = False
    return mask


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (cube(), (1, 0, 0)),
        (cube((1, 1, 1)), (1, 0, 1)),
        (cube((1, 1)), (1, 1, 0)),
        (cube((1, 1, 1), (0, 0, 0)), (1, 0, 0)),  # background leaks through a corner
        (cube((1, 1, 1))[1], (1, 1, 0)),
        (np.eye(3, dtype=bool), (3, 0, 0)),  # foreground does not join across one
        (np.zeros((3, 3, 3), bool), (0, 0, 0)),
    ],
)
def test_shapes_on_paper(mask, expected):
    assert betti(mask) == expected


@pytest.mark.parametrize("dimensions", [2, 3])
def test_random_shapes_equal_connected_components(dimensions):
    for seed in range(150):
        reference, prediction, _ = random_case(seed, dimensions)
        found = score_arrays(reference, prediction, metrics=[*BETTI, "euler_difference"]).iloc[0]
        true, predicted = betti_by_labelling(reference), betti_by_labelling(prediction)
        assert tuple(found[BETTI]) == predicted, seed
        assert found["euler_difference"] == abs(np.dot(np.subtract(true, predicted), (1, -1, 1)))


def test_dense_speckle_equals_the_ranks_of_its_homology():
    rng = np.random.default_rng(0)
    masks = [rng.random((6, 7, 8)) < density for density in np.linspace(0.4, 0.95, 30)]
    expected = [betti_by_homology(mask) for mask in masks]
    assert np.min(np.max(expected, axis=0)) >= 3  # some have several of each feature
    assert [betti(mask) for mask in masks] == expected
