"""Expected shades are worked out from the formulas of DICOM part 3, C.11."""

import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, encaps, examples, uid

from medpodium.io import dicom
from medpodium.io.errors import FileError
from medpodium.io.images import picture_shape, read_picture
from medpodium.io.video import read_frames
from support.dicoms import dataset, saved

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20) + 10
DEEP = np.rint(GREY / 255 * 4095).astype(np.uint16)
COLOURS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [90, 90, 90]]], np.uint8)


def shown(folder, values, *arguments, **tags):
    return read_picture(saved(folder / "a.dcm", dataset(values, *arguments, **tags)), colour=False)


def packed(header, frames, syntax, **options):
    """The frames compressed by Pillow, with no table of offsets."""
    files = [BytesIO() for _ in frames]
    for frame, file in zip(frames, files, strict=True):
        Image.fromarray(frame).save(file, **options)
    header.PixelData = encaps.encapsulate([file.getvalue() for file in files], has_bot=False)
    header["PixelData"].VR, header.file_meta.TransferSyntaxUID = "OB", syntax
    return header


@pytest.mark.parametrize("kind", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("syntax", ["implicit", "explicit", "deflated", "rle", "jpeg2000"])
def test_bones_are_white_however_the_file_is_stored(tmp_path, kind, syntax):
    stored = 4095 - DEEP if kind == "MONOCHROME1" else DEEP
    header = dataset(stored, kind, 12)
    if syntax == "rle":
        header.compress(uid.RLELossless)
    elif syntax == "jpeg2000":
        packed(header, [stored], uid.JPEG2000Lossless, format="JPEG2000", no_jp2=True)
    elif syntax == "implicit":
        header.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    elif syntax == "deflated":
        header.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    path = saved(tmp_path / "IM0001", header)
    assert (read_picture(path, colour=False) == GREY).all()
    assert (read_picture(path, colour=True) == GREY[..., None]).all()
    assert picture_shape(path) == (12, 20)


def test_a_window_follows_the_rescale_and_the_inversion_follows_the_window(tmp_path):
    stored = np.array([[0, 500, 525, 600, 4000]], np.uint16)  # rescaled: -1000, 0, 50, 200, 7000
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1000}
    tags |= {"WindowCenter": [100.5, 900], "WindowWidth": [201, 50]}  # the first is 0 to 200
    assert shown(tmp_path, stored, "MONOCHROME2", 12, **tags).tolist() == [[0, 0, 64, 255, 255]]
    for further in ({}, {"PresentationLUTShape": "INVERSE"}):
        picture = shown(tmp_path, stored, "MONOCHROME1", 12, **tags, **further)
        assert picture.tolist() == [[255, 255, 191, 0, 0]]


@given(st.integers(-500, 500), st.integers(2, 900), st.sampled_from([-2, 0.5, 1, 3]))
def test_any_window_is_the_standards_line(tmp_path_factory, centre, width, slope):
    stored = np.arange(-600, 600, 25, dtype=np.int16)[None]
    tags = {"RescaleSlope": slope, "RescaleIntercept": 7, "WindowCenter": centre}
    picture = shown(tmp_path_factory.getbasetemp(), stored, WindowWidth=width, **tags)
    line = ((stored * slope + 7 - (centre - 0.5)) / (width - 1) + 0.5).clip(0, 1)
    assert np.abs(picture - 255 * line).max() <= 0.5001


def test_a_sigmoid_and_a_table_are_windows_too(tmp_path):
    stored = np.array([[0, 100, 101, 125, 4000]], np.uint16)
    tags = {"WindowCenter": 100, "WindowWidth": 100, "VOILUTFunction": "SIGMOID"}
    assert shown(tmp_path, stored, **tags).tolist() == [[5, 128, 130, 186, 255]]
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [3, 100, 10])
    table.add_new("LUTData", "OW", np.array([0, 341, 1023], "<u2").tobytes())
    assert shown(tmp_path, stored, VOILUTSequence=[table], **tags).tolist() == [
        [0, 0, 85, 255, 255]
    ]


def test_without_a_window_the_stated_bits_set_white(tmp_path):
    assert shown(tmp_path, np.array([[0, 273]], "u2"), "MONOCHROME2", 12).tolist() == [[0, 17]]
    assert (shown(tmp_path, DEEP, "MONOCHROME2", 16) == GREY).all()
    assert (shown(tmp_path, GREY, WindowCenter=0, WindowWidth=0) == GREY).all()
    assert shown(tmp_path, np.array([[-1000, -600, 1000]], "i2")).tolist() == [[0, 51, 255]]


def test_colours_come_as_rgb(tmp_path):
    ybr = np.asarray(Image.fromarray(COLOURS).convert("YCbCr"))
    palette = dataset(np.arange(4, dtype=np.uint8).reshape(2, 2), "PALETTE COLOR")
    for name, levels in zip(["Red", "Green", "Blue"], COLOURS.reshape(4, 3).T, strict=True):
        palette.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [4, 0, 16])
        palette.add_new(f"{name}PaletteColorLookupTableData", "OW", levels.repeat(2).tobytes())
    deep = dataset(COLOURS.astype(np.uint16) * 257, "RGB")
    for header in (dataset(COLOURS, "RGB"), dataset(ybr, "YBR_FULL"), palette, deep):
        picture = read_picture(saved(tmp_path / "a.dcm", header), colour=True)
        assert np.abs(picture.astype(int) - COLOURS).max() <= 2


def test_all_frames_of_a_clip_are_shaded_alike(tmp_path):
    stored = np.array([0, 273, 4095], np.uint16).repeat(4).reshape(3, 2, 2)
    frames = np.stack(list(read_frames(saved(tmp_path / "a.dcm", dataset(stored)))))
    assert frames.shape == (3, 2, 2, 3)
    assert frames[:, 0, 0, 0].tolist() == [0, 17, 255]
    with pytest.raises(FileError, match="has 3 frames"):
        read_picture(tmp_path / "a.dcm", colour=False)


def test_a_scanners_ybr_clip_has_the_colours_of_its_jpegs():
    header, frames = examples.ybr_color, list(read_frames(examples.get_path("ybr_color")))
    jpegs = encaps.generate_frames(header.PixelData, number_of_frames=30)
    expected = np.stack([Image.open(BytesIO(jpeg)).convert("RGB") for jpeg in jpegs])
    assert np.abs(np.stack(frames).astype(np.int16) - expected).max() <= 1


@pytest.mark.parametrize("stated", [2, 3, 9])
@pytest.mark.parametrize("compressed", [False, True])
def test_the_frames_count_and_not_the_headers_number(tmp_path, stated, compressed):
    stored = np.array([40, 120, 200], np.uint8).repeat(64).reshape(3, 8, 8)
    header = dataset(stored, NumberOfFrames=stated)
    if compressed:
        packed(header, stored, uid.JPEGBaseline8Bit, format="JPEG")
    frames = read_frames(saved(tmp_path / "a.dcm", header))
    assert [frame[0, 0, 0] for frame in frames] == [40, 120, 200]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("share", [0.03, 0.1, 0.5, 0.98])
def test_a_file_cut_short_is_refused(tmp_path, compressed, share):
    stored = np.random.default_rng(0).integers(256, size=(3, 48, 48), dtype=np.uint8)
    header = dataset(stored)
    if compressed:
        packed(header, stored, uid.JPEGBaseline8Bit, format="JPEG")
    data = saved(tmp_path / "a.dcm", header).read_bytes()
    (tmp_path / "a.dcm").write_bytes(data[: int(share * len(data))])
    with pytest.raises(FileError, match="a.dcm"):
        list(read_frames(tmp_path / "a.dcm"))


def test_absurd_sizes_are_refused(tmp_path, monkeypatch):
    with pytest.raises(FileError, match="limit of 67,108,864 pixels"):
        shown(tmp_path, GREY, Rows=60000, Columns=60000)
    with pytest.raises(FileError, match="limit of 8,192 pixels a side"):
        next(read_frames(saved(tmp_path / "a.dcm", dataset(np.zeros((2, 9000), np.uint8)))))
    header = dataset(np.zeros((100, 100), np.uint8))
    header.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    monkeypatch.setattr(dicom, "MOST_BYTES", 5000)
    with pytest.raises(FileError, match="limit of 5,000 bytes"):
        read_picture(saved(tmp_path / "a.dcm", header), colour=False)


@pytest.mark.slow
def test_other_pictures_need_no_pydicom(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    program = (
        f"import sys, pathlib; sys.path[:0] = {sys.path}; sys.modules['pydicom'] = None\n"
        "from medpodium.io.images import read_picture; read_picture(pathlib.Path('a.png'), False)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
