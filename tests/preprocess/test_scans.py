import numpy as np
import pytest
import SimpleITK as sitk

from medpodium.io.labels import resize_labels
from medpodium.io.volumes import read_volume
from medpodium.preprocess.scans import prepare_volume


def head(tmp_path, orientation="LPS", background=0, scale=1):
    """A block of 10 × 20 × 8 mm with one bright corner, in voxels of 0.5 × 1 × 2 mm."""
    voxels = np.zeros((12, 30, 40), np.float32)
    voxels[2:6, 4:24, 10:30] = 100
    voxels[2:4, 4:10, 10:18] = 200
    image = sitk.GetImageFromArray(voxels * scale + background)
    image.SetSpacing((0.5, 1, 2))
    sitk.WriteImage(sitk.DICOMOrient(image, orientation), tmp_path / f"{orientation}.nii.gz")
    return tmp_path / f"{orientation}.nii.gz"


def test_the_crop_is_a_cube_in_millimetres_round_the_anatomy(tmp_path):
    prepared = prepare_volume(head(tmp_path), [22, 22, 22])
    # A margin of 3% rounds to one voxel on the two axes of 20, and to none on that of 4.
    assert (prepared.crop.start, prepared.crop.stop) == ([2, 3, 9], [6, 25, 31])
    assert (prepared.crop.window.extent, prepared.crop.window.shape) == (22, (11, 22, 44))
    filled = prepared.values[0] > 0.25
    assert [np.ptp(axis) + 1 for axis in filled.nonzero()] == pytest.approx([8, 20, 10], abs=1)
    assert np.median(prepared.values[0][filled]) == 0.5


def test_offset_and_gain_make_no_difference(tmp_path):
    plain = prepare_volume(head(tmp_path), [16] * 3).values
    other = prepare_volume(head(tmp_path, background=-1000, scale=7), [16] * 3).values
    np.testing.assert_allclose(other, plain, atol=1e-6)


@pytest.mark.parametrize("orientation", ["RAS", "PIL", "SRA", "ASR", "LIP"])
def test_any_orientation_gives_the_same_input_and_finds_its_way_back(tmp_path, orientation):
    upright = prepare_volume(head(tmp_path), [44] * 3)
    path = head(tmp_path, orientation)
    turned = prepare_volume(path, [44] * 3)
    np.testing.assert_allclose(turned.values, upright.values, atol=1e-6)

    labels = (read_volume(path).voxels / 100).astype(np.uint8)
    target = resize_labels(turned.crop.window.cut(labels), [44] * 3)
    scores = np.stack([target == label for label in range(3)]).astype(np.float32)
    assert (turned.crop.window.paste(scores, np.arange(len(scores))) == labels).all()


def test_a_blank_volume_is_kept_whole_and_flagged(tmp_path):
    prepared = prepare_volume(head(tmp_path, scale=0), [8] * 3)
    assert (prepared.crop.found, prepared.crop.stop) == (False, [12, 30, 40])
    assert not prepared.values.any()
