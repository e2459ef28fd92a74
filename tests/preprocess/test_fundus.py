import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.phantoms.fundus import draw_fundus
from medpodium.preprocess.fundus import find_field

# A level for each camera that is above its border and below its retina.
LEVELS = {"CHASEDB1": 25, "DRIVE": 25, "HRF": 25, "PALM": 2, "fundus": 25, "skimage": 25}
# The one released image whose field does not fill it.
INSET = {"00085405": (0, 20, 750, 775)}
BORDERS = {"dark": (0, 16), "grey": (60, 190), "white": (240, 256)}
TROUBLES = ["notch", "flat", "shadow", "dim", "overhang", "stretch", "jpeg"]


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def lit_box(picture, level):
    """The extent of the pixels above a level, less any specks."""
    lit = cv2.inRange(picture, (0,) * 3, (level,) * 3) == 0
    x, y = (np.flatnonzero(lit.mean(axis=axis) > 0.02) for axis in (0, 1))
    return x[0], y[0], x[-1] + 1, y[-1] + 1


def iou(box, other):
    if box is None:
        return 0
    boxes = np.array([box, other])
    shared = np.maximum(boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0), 0).prod()
    return shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared)


@pytest.fixture(scope="module")
def released(samples):
    return {path.stem: read(path) for path in sorted((samples / "hrdc").rglob("*.png"))}


@pytest.fixture(scope="module")
def fields(released):
    return [cut_to_field(name, picture) for name, picture in released.items()]


def cut_to_field(name, picture):
    x0, y0, x1, y1 = INSET.get(name, (0, 0, 800, 800))
    return cv2.resize(picture[y0:y1, x0:x1], (400, 400), interpolation=cv2.INTER_LINEAR)


def paste(rng, field, border, trouble=None, corners=False):
    """A field somewhere on a larger frame with noise and text, and the box where it went."""
    side = len(field)
    y, x = (np.indices((side, side), np.float32) + 0.5) * 2 / side - 1
    shown = (np.hypot(x, y) < 1) | corners
    if trouble == "shadow":  # to black, over as much as a third of the width
        angle = rng.uniform(0, 2 * np.pi)
        fade = rng.uniform(0.35, 0.8) - x * np.cos(angle) - y * np.sin(angle)
        field = (field * np.clip(2 * fade, 0, 1)[..., None]).astype(np.uint8)
    if trouble == "dim":
        field = cv2.convertScaleAbs(field, alpha=rng.uniform(8, 16) / np.median(field[..., 0]))
    if trouble == "flat":
        cut = round(side * rng.uniform(0.02, 0.14))
        field, shown = field[cut:-cut], shown[cut:-cut]
    height, width = (side * rng.uniform(1.05, [1.5, 2])).astype(int)
    top, left = rng.integers(0, (height - len(field), width - side))
    shade = 0 if trouble == "dim" and border == "dark" else rng.integers(*BORDERS[border])
    frame = np.full((height, width, 3), shade, np.uint8)
    if trouble == "notch":
        tab = np.array([left, top]) + side * (0.5 + 0.354 * rng.choice([-1, 1], 2))
        cv2.circle(frame, tab.astype(int), side // 25, (150, 80, 40), -1)
    cv2.copyTo(field, shown.view(np.uint8), frame[top : top + len(field), left : left + side])
    ink = (255,) * 3 if shade < 128 else (0,) * 3
    for corner in [(4, 22), rng.integers(0, (width - 100, height))]:
        cv2.putText(frame, "OD 45 2024-05-17", corner, 0, rng.uniform(0.4, 0.9), ink, 2)
    cv2.setRNGSeed(int(rng.integers(1 << 30)))
    spread = rng.uniform(0, 2 if trouble == "dim" else 6)
    noise = cv2.randn(np.empty(frame.shape, np.int16), (0,) * 3, (spread,) * 3)
    frame = cv2.add(frame, noise, dtype=cv2.CV_8U)
    box = np.array([left, top, left + side, top + len(field)])
    if trouble == "overhang":
        start = left + round(side * rng.uniform(0.05, 0.3))
        frame, box = frame[:, start:], np.maximum(box - (start, 0, start, 0), 0)
    if trouble == "stretch":
        factor = rng.uniform(0.75, 1.3)
        frame, box = cv2.resize(frame, None, fx=factor, fy=1), box * (factor, 1, factor, 1)
    if trouble == "jpeg":
        frame = cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 1)
    return frame, box


def test_released_images_come_through_unchanged(released):
    assert len(released) == 60
    for name, picture in released.items():
        x0, y0, x1, y1 = box = find_field(picture)
        retina = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) > 0
        assert retina[y0:y1, x0:x1].sum() > 0.99 * retina.sum(), name
        assert iou(box, INSET[name]) > 0.99 if name in INSET else box == (0, 0, 800, 800), name


def test_raw_photographs_are_cropped_to_their_field(samples):
    levels = {p: level for name, level in LEVELS.items() for p in samples.glob(f"fundus/{name}*")}
    assert len(levels) == 10
    for path, level in levels.items():
        picture = read(path)
        assert iou(find_field(picture), lit_box(picture, level)) > 0.985, path.name


@pytest.mark.parametrize("border", BORDERS)
def test_pasted_fields_are_found_again(fields, border):
    rng = np.random.default_rng(BORDERS[border])
    for number, field in enumerate(fields):
        frame, box = paste(rng, field, border, corners=number % 2 == 1)
        assert iou(find_field(frame), box) >= 0.97, number


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("trouble", TROUBLES)
def test_troubled_fields_are_found(fields, trouble, border):
    rng = np.random.default_rng([TROUBLES.index(trouble), *BORDERS[border]])
    for number in rng.choice(len(fields), 3):
        frame, box = paste(rng, fields[number], border, trouble)
        assert iou(find_field(frame), box) >= 0.97, number


def test_a_photograph_with_its_own_border_is_found_on_a_page(samples):
    picture = read(samples / "fundus/DRIVE_22.png")
    page = np.pad(picture, ((40, 90), (70, 20), (0, 0)), constant_values=255)
    expected = np.add(lit_box(picture, LEVELS["DRIVE"]), (70, 40, 70, 40))
    assert iou(find_field(page), expected) > 0.98


def test_retina_with_no_border_has_no_field_to_find(released):
    for name, picture in released.items():
        assert find_field(picture[150:650, 140:620]) is None, name


def test_a_border_that_shows_only_in_the_corners_keeps_the_frame(released):
    for name, picture in released.items():
        assert find_field(picture[70:730, 70:730]) == (0, 0, 660, 660), name


def test_chest_xrays_seldom_pass_for_a_fundus(samples):
    paths = sorted((samples / "qata").rglob("Images/*.png"))[::40]
    assert np.mean([find_field(read(path)) is None for path in paths]) > 0.9


def test_frames_within_frames_have_no_field():
    rings = np.abs(np.indices((256, 256)) - 127.5).max(axis=0) // 8 % 2
    assert find_field(np.dstack([rings * 255] * 3).astype(np.uint8)) is None


@given(st.integers(1, 400), st.integers(1, 400), st.integers(0, 255), st.integers(0, 255))
def test_blank_or_noisy_frames_have_no_field(height, width, one, other):
    low, high = sorted((one, other))
    frame = np.random.default_rng(0).integers(low, high, (height, width, 3), np.uint8, True)
    assert find_field(frame) is None


@given(st.integers(80, 200), st.lists(st.integers(0, 90), min_size=4, max_size=4))
def test_a_drawn_field_is_found_to_the_pixel(side, margins):
    left, top, right, bottom = margins
    field = draw_fundus(np.random.default_rng(side), side, False, False)
    frame = np.pad(field, ((top, bottom), (left, right), (0, 0)))
    assert find_field(frame) == pytest.approx((left, top, left + side, top + side), abs=1)
