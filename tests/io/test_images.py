import numpy as np
import pytest
from PIL import Image, PngImagePlugin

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


DARK = np.array([[0, 273, 819]], np.uint16)  # 0, 17 and 51 of 255, if white is 4,095


@pytest.mark.parametrize("spread", [1, 65535 / 4095])
def test_a_dark_png_that_states_its_bits_stays_dark(tmp_path, spread):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"sBIT", bytes([12]))
    Image.fromarray(np.rint(DARK * spread).astype(np.uint16)).save(
        tmp_path / "a.png", pnginfo=chunks
    )
    assert read_picture(tmp_path / "a.png", colour=False).tolist() == [[0, 17, 51]]


@pytest.mark.parametrize(("tags", "shades"), [({}, [0, 17, 51]), ({262: 0}, [255, 238, 204])])
def test_a_dark_tiff_that_states_its_white_stays_dark(tmp_path, tags, shades):
    Image.fromarray(DARK).save(tmp_path / "a.tif", tiffinfo={281: 4095} | tags)
    assert read_picture(tmp_path / "a.tif", colour=False).tolist() == [shades]


def test_a_palette_gives_its_colours_and_not_its_indices(tmp_path):
    picture = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    picture.putpalette([200, 100, 0, 5, 6, 7, 255, 255, 255])
    picture.save(tmp_path / "é à.png", transparency=2)
    expected = [[[200, 100, 0], [5, 6, 7], [0, 0, 0]]]
    assert read_picture(tmp_path / "é à.png", colour=True).tolist() == expected


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_exif_rotation_is_applied_once_in_other_formats(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GREY).save(tmp_path / f"a{suffix}", exif=exif)
    picture = read_picture(tmp_path / f"a{suffix}", colour=False)
    assert np.abs(picture.astype(int) - np.rot90(GREY, -1)).max() < 6
