import nibabel as nib
import numpy as np
import pytest

from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.masks import read_mask, write_mask
from support.shapes import label_map

LABELS = label_map(0, (40, 60, 70))  # more than one block


def read(tmp_path, values, labels=(1, 2, 3), dtype=None):
    image = nib.Nifti1Image(values.T, np.eye(4), dtype=dtype or values.dtype)
    nib.save(image, tmp_path / "a.nii")
    return read_mask(tmp_path / "a.nii", labels).voxels


def ending_in(value):
    values = LABELS.astype(np.float32)
    values[-1, -1, -1] = value
    return values


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (LABELS, "f4"),
        (LABELS, "i8"),
        (LABELS - 1e-7, "f8"),
        (LABELS * 1.01, "f4"),
        (LABELS.astype(float), "i2"),  # nibabel gives these a scale slope
        (LABELS.astype(float), "u1"),
    ],
)
def test_labels_are_rounded_never_truncated(tmp_path, values, dtype):
    np.testing.assert_array_equal(read(tmp_path, values, dtype=dtype), LABELS, strict=True)


def test_a_late_label_over_255_widens_the_type(tmp_path):
    np.testing.assert_array_equal(read(tmp_path, ending_in(258), None), ending_in(258))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((LABELS > 0) * 0.9, "fractions such as 0.9.*probability map"),
        (ending_in(1.5), "fractions such as 1.5.*interpolated"),
        (ending_in(np.nan), "holds NaN"),
        (ending_in(np.inf), "holds infinity"),
        (ending_in(-1).astype("i1"), "holds -1"),
        (ending_in(65_537).astype("i4"), "holds 65537"),
        (ending_in(257), r"does not have: 257 \(it has 1, 2, 3\)"),
    ],
)
def test_what_is_no_label_is_named(tmp_path, values, message):
    with pytest.raises(FileError, match=message):
        read(tmp_path, values)


@pytest.mark.parametrize("suffix", [".png", ".nii.gz", ".mha"])
@pytest.mark.parametrize("numbers", [(0, 0, 0, 0), (0, 1, 0, 1), (0, 1, 2, 3), (0, 1, 255, 130)])
def test_written_masks_read_back(tmp_path, suffix, numbers):
    mask = np.random.default_rng(0).choice(numbers, (9, 11))
    write_mask(tmp_path / f"a{suffix}", mask, Grid(mask.shape))
    for labels in (None, [1, 2, 3, 130, 255]):
        np.testing.assert_array_equal(read_mask(tmp_path / f"a{suffix}", labels).voxels, mask)
