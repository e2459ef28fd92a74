import numpy as np
import pytest
from PIL import Image, ImageFilter

from medpodium.io import images
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid
from medpodium.io.masks import read_mask, write_mask

y, x = np.mgrid[:48, :64]
DISC = ((y - 20) ** 2 + (x - 40) ** 2 < 15**2).astype(np.uint8)
WHITE = Image.fromarray(DISC * 255)
NOISE = np.random.default_rng(0).integers(0, 20, DISC.shape, np.uint8)
TWO_LABELS = DISC * np.uint8(1 + (x > 40))


def coloured(labels, *colours):
    return Image.fromarray(np.uint8(colours)[labels])


def with_palette(labels, *colours):
    picture = Image.fromarray(labels)
    picture.putpalette(np.uint8(colours).tobytes())
    return picture


BINARY = {
    "0 and 1": Image.fromarray(DISC),
    "0 and 255": WHITE,
    "1 bit": WHITE.convert("1"),
    "16 bits": Image.fromarray(DISC * np.uint16(65_535)),
    "255 in 16 bits": Image.fromarray(DISC * np.uint16(255)),
    "RGB": WHITE.convert("RGB"),
    "RGB of 0 and 1": Image.fromarray(DISC).convert("RGB"),
    "blue": coloured(DISC, (0, 0, 0), (0, 0, 255)),
    "opaque RGBA": WHITE.convert("RGBA"),
    "white on clear": coloured(DISC, (255, 255, 255, 0), (255, 255, 255, 255)),
    "black on clear": coloured(DISC, (0, 0, 0, 0), (0, 0, 0, 255)),
    "palette": with_palette(DISC, (200, 200, 200), (128, 0, 0)),
    "grey palette": WHITE.convert("P"),
    "web palette": WHITE.convert("RGB").convert("P"),
    "noise": Image.fromarray(np.where(DISC, 255 - NOISE, NOISE)),
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(picture, labels, name="a.png", **options):
        picture.save(tmp_path / name, **options)
        return read_mask(tmp_path / name, labels).voxels

    return save_and_read


@pytest.mark.parametrize("labels", [None, [1]])
@pytest.mark.parametrize("name", BINARY)
def test_every_way_to_save_a_binary_mask(read, name, labels):
    np.testing.assert_array_equal(read(BINARY[name], labels), DISC)


@pytest.mark.parametrize("labels", [None, [1]])
@pytest.mark.parametrize("quality", [30, 75, 95])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg_noise_is_cut_at_mid_range(read, tmp_path, mode, quality, labels):
    mask = read(WHITE.convert(mode), labels, "a.jpg", quality=quality)
    np.testing.assert_array_equal(mask, DISC)
    decoded = Image.open(tmp_path / "a.jpg")
    assert np.count_nonzero(decoded.convert("L")) > DISC.sum()
    np.testing.assert_array_equal(read(decoded, labels), DISC)  # the same noise in a PNG


@pytest.mark.parametrize("labels", [None, [1]])
@pytest.mark.parametrize("radius", [0.5, 2, 4])
def test_soft_edges_are_cut_at_mid_range(read, radius, labels):
    soft = WHITE.filter(ImageFilter.GaussianBlur(radius))
    np.testing.assert_array_equal(read(soft, labels), np.asarray(soft) >= 128)


def test_a_binary_task_takes_near_black_and_near_white(read):
    np.testing.assert_array_equal(read(Image.fromarray(DISC * 240 + 8), [1]), DISC)
    assert not read(Image.fromarray(NOISE), [1]).any()


def test_greys_and_palette_indices_are_labels(read):
    palette = with_palette(TWO_LABELS, (255, 255, 255), (0, 0, 0), (9, 200, 9))
    np.testing.assert_array_equal(read(palette, None), TWO_LABELS)
    for numbers in ([0, 1, 2], [0, 128, 255], [0, 1, 255]):
        greys = np.uint8(numbers)[TWO_LABELS]
        for labels in (None, numbers[1:]):
            np.testing.assert_array_equal(read(Image.fromarray(greys), labels), greys)
    wide = TWO_LABELS * np.uint16(300)
    np.testing.assert_array_equal(read(Image.fromarray(wide), None), wide)


@pytest.mark.parametrize(
    ("picture", "labels", "message"),
    [
        (Image.fromarray(TWO_LABELS), [1], "does not have: 2"),
        (coloured(TWO_LABELS, 0, 128, 255), [1], "does not have: 128, 255"),
        (coloured(TWO_LABELS, 0, 1, 255), [1], "does not have: 255"),
        (with_palette(TWO_LABELS, (0, 0, 0), (9, 9, 9), (99, 0, 0)), [1], "does not have: 2"),
        (coloured(TWO_LABELS, (0, 0, 0), (255, 0, 0), (0, 255, 0)), [1, 2], "several colours"),
        (coloured(TWO_LABELS, (0, 0, 0), (255, 0, 0), (255, 128, 0)), None, "several colours"),
        (Image.fromarray(np.uint8(x * 4)), [1], "mid-grey.*probability map"),
    ],
)
def test_what_is_no_mask_of_the_task_is_named(read, picture, labels, message):
    with pytest.raises(FileError, match=message):
        read(picture, labels)


def test_labels_in_a_jpeg_are_refused(read):
    with pytest.raises(FileError, match="is a JPEG"):
        read(Image.fromarray(TWO_LABELS), None, "a.jpg")


def test_a_stack_is_not_taken_for_its_first_page(read):
    with pytest.raises(FileError, match="several pages"):
        read(WHITE, None, "a.tif", save_all=True, append_images=[WHITE])


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_a_mask_is_turned_as_a_viewer_turns_it(read, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # show it a quarter turn clockwise
    np.testing.assert_array_equal(read(WHITE, [1], name, exif=exif), np.rot90(DISC, -1))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp"])
def test_a_cut_picture_is_refused(tmp_path, name):
    WHITE.save(tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for size in (0, 30, len(whole) // 2, len(whole) - 20):
        (tmp_path / name).write_bytes(whole[:size])
        with pytest.raises(FileError, match=r"cut short|is not a PNG") as error:
            read_mask(tmp_path / name, [1])
        assert "0x" not in error.value.cause


def test_a_png_with_any_bit_flipped_is_refused(tmp_path):
    WHITE.save(tmp_path / "a.png")
    whole = (tmp_path / "a.png").read_bytes()
    for place, byte in enumerate(whole):
        (tmp_path / "a.png").write_bytes(whole[:place] + bytes([byte ^ 16]) + whole[place + 1 :])
        with pytest.raises(FileError):
            read_mask(tmp_path / "a.png", None)


def test_the_limit_on_pixels(read, monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 3000)
    with pytest.raises(FileError, match="limit of 3,000 pixels"):
        read(WHITE, None)


def test_a_binary_mask_is_written_in_black_and_white(tmp_path):
    write_mask(tmp_path / "a.png", DISC > 0, Grid(DISC.shape))
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), DISC * 255)
