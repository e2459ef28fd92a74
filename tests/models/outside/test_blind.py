import gzip

import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from medpodium.io.errors import FileError
from medpodium.io.images import read_picture
from medpodium.models.outside.blind import blind_suffix, copy_blind

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 12, 3), dtype=np.uint8)


def copied(image):
    assert b"covid" in image.read_bytes()
    copy = image.with_name("copy" + blind_suffix(image))
    copy_blind(image, copy)
    assert b"covid" not in copy.read_bytes()
    return copy


@pytest.mark.parametrize("suffix", [".png", ".JPG"])
def test_a_picture_loses_its_notes_and_keeps_its_pixels_and_turn(tmp_path, suffix):
    notes, exif, image = PngInfo(), Image.Exif(), tmp_path / f"x{suffix}"
    notes.add_text("Title", "covid")
    exif[0x010E], exif[0x0112] = "covid", 6  # a description, and a quarter turn
    Image.fromarray(PIXELS).save(image, pnginfo=notes, exif=exif, comment="covid")
    pixels = read_picture(copied(image), colour=True)
    assert pixels.shape == (12, 8, 3)
    assert np.array_equal(pixels, read_picture(image, colour=True))


def test_a_volume_loses_its_description_and_the_name_that_gzip_kept(tmp_path):
    volume = nibabel.Nifti1Image(PIXELS, np.diag([0.5, -2, 3, 1]))
    volume.header["descrip"] = volume.header["aux_file"] = b"covid"
    with gzip.open(tmp_path / "covid.nii.gz", "wb") as file:
        file.write(volume.to_bytes())
    copy = nibabel.load(copied(tmp_path / "covid.nii.gz"))
    assert b"covid" not in copy.to_bytes()
    assert np.array_equal(copy.affine, volume.affine)
    assert np.array_equal(copy.dataobj, PIXELS)


def test_a_dicom_file_loses_its_text(tmp_path):
    dataset = pydicom.Dataset()
    dataset.set_pixel_data(PIXELS, "RGB", 8)
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.PatientName = dataset.StudyDescription = "covid"
    dataset.private_block(0x0009, "maker", create=True).add_new(1, "OB", b"covid!")
    dataset.save_as(tmp_path / "IM0001", enforce_file_format=True)
    copy = copied(tmp_path / "IM0001")
    assert copy.name == "copy.dcm"
    assert np.array_equal(pydicom.dcmread(copy).pixel_array, PIXELS)


@pytest.mark.parametrize("name", ["x.png", "x.jpg", "x.nii.gz"])
def test_a_damaged_image_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xff\xd8 and no more")
    with pytest.raises(FileError, match=name):
        copy_blind(tmp_path / name, tmp_path / f"copy-{name}")
