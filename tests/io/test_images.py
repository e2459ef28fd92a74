import numpy as np
import pytest
from PIL import Image

from medpodium.io.errors import FileError
from medpodium.io.images import read_picture

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20) + 10


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_deep_picture_equals_its_eight_bit_twin(tmp_path, suffix, bits):
    path = tmp_path / f"deep{suffix}"
    Image.fromarray(np.rint(GREY / 255 * (2**bits - 1)).astype(np.uint16)).save(path)
    assert (read_picture(path, colour=False) == GREY).all()


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_every_mode_gives_what_a_viewer_shows(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png", colour=False) == GREY).all()
    assert (read_picture(tmp_path / "a.png", colour=True) == GREY[..., None]).all()


def test_hidden_pixels_are_black_and_channels_are_rgb(tmp_path):
    Image.fromarray(np.array([[[200, 100, 0, 255], [200, 100, 0, 0]]], np.uint8)).save(
        tmp_path / "a.png"
    )
    assert read_picture(tmp_path / "a.png", colour=True).tolist() == [[[200, 100, 0], [0, 0, 0]]]


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn a quarter clockwise to view
    Image.fromarray(GREY).save(tmp_path / "a.png", exif=exif)
    assert (read_picture(tmp_path / "a.png", colour=False) == np.rot90(GREY, -1)).all()


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_picture_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:-800])
    with pytest.raises(FileError, match="cut short"):
        read_picture(path, colour=False)
