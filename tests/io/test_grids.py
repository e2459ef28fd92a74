from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest

from medpodium.io.grids import Grid, Volume, WrongGrid, align
from medpodium.io.masks import read_mask
from support.shapes import label_map

VOXELS = label_map(0)
GRID = Grid(VOXELS.shape, (3, 0.8, 0.5), (10, -20, 5), (1, 0, 0, 0, 1, 0, 0, 0, 1))
AFFINE = np.array([[0.5, 0, 0, 90], [0, 0.8, 0, -120], [0, 0, 3, 40], [0, 0, 0, 1]])


def through_nifti(path, affine, orientation=((0, 1), (1, 1), (2, 1))):
    image = nib.Nifti1Image(VOXELS.T, affine).as_reoriented(np.array(orientation))
    nib.save(image, path)
    return read_mask(path)


@pytest.mark.parametrize("orientation", [[(0, 1), (1, 1), (2, 1)], [(2, -1), (0, -1), (1, 1)]])
@pytest.mark.parametrize(("entry", "error"), [((0, 3), 1e-5), ((0, 1), 1e-3), ((2, 2), 1e-5)])
def test_rounding_in_the_header_makes_no_difference(tmp_path, entry, error, orientation):
    affine = AFFINE.copy()
    affine[entry] += error
    rounded = through_nifti(tmp_path / "b.nii", affine, orientation)
    exact = through_nifti(tmp_path / "a.nii", AFFINE)
    np.testing.assert_array_equal(align(rounded, exact.grid), VOXELS)


@pytest.mark.parametrize(
    "change",
    [
        {"spacing_mm": (0.5, 0.8, 3)},
        {"spacing_mm": (3, 0.8, 0.501)},
        {"origin": (10.1, -20, 5)},
        {"shape": (12, 14, 17)},
        {"direction": (-1, 0, 0, 0, 1, 0, 0, 0, 1)},  # flipped, but about the first voxel
        {"direction": (1, -0.01, 0, 0.01, 1, 0, 0, 0, 1)},
        {"spacing_mm": (1, 1, 1), "origin": None, "direction": None},
        {"shape": (14, 16), "spacing_mm": None, "origin": None, "direction": None},
    ],
)
def test_another_grid_is_refused_and_both_are_named(change):
    other = replace(GRID, **change)
    with pytest.raises(WrongGrid) as error:
        align(Volume(np.zeros(other.shape), other), GRID)
    assert str(other) != str(GRID)
    assert str(other) in str(error.value)
    assert "16 × 14 × 12 voxels of 0.5 × 0.8 × 3 mm, origin (10, -20, 5)" in str(error.value)


def test_a_transposed_picture_is_refused():
    with pytest.raises(WrongGrid, match=r"3 × 2 pixels.*2 × 3 pixels"):
        align(Volume(np.zeros((2, 3)), Grid((2, 3))), Grid((3, 2)))
