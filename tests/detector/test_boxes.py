import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.detector import learning
from medpodium.detector.boxes import EDGES, read_boxes, with_roles
from medpodium.detector.examples import read_examples
from medpodium.detector.learning import train_detector
from medpodium.io.digests import digest_file
from medpodium.io.errors import InputError
from support.screens import save_clip

HEADER = "case,image,frame,x0,y0,x1,y1\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # digests are remembered in the working directory

    def write(text):
        (tmp_path / "boxes.csv").write_text(text)
        return tmp_path / "boxes.csv"

    return write


def case_table(*rows):
    cases = pd.DataFrame(rows, columns=["task", "case", "group", "split"])
    return cases.assign(image=cases["case"] + ".mp4", image_digest=cases["case"].str.upper())


def test_a_spreadsheets_table_is_read(table):
    boxes = read_boxes(table("Boxes\nCase;X0;Y0;X1;Y1\n007;1,5;2;30;40\n007;1,5;2;30;40\nNA;;;;\n"))
    assert list(boxes["case"]) == ["007", "NA"]
    np.testing.assert_array_equal(boxes[EDGES], [[1.5, 2, 30, 40], [np.nan] * 4])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has no rows"),
        (",,,1,2,30,40", "line 2: names no case"),
        (",gone.png,,1,2,30,40", "line 2: its image does not exist"),
        ("a,,1.5,1,2,30,40", "line 2: 'frame' is a whole number"),
        ("a,,,1,2,30,", "line 2: a box has four edges"),
        ("a,,,0.1,0.2,0.7,0.9", "line 2: boxes are in pixels"),
        ("a,,,1,2,30,40\nb,,,50,60,30,40", "line 3: x1 and y1 are the right and bottom"),
        ("a,,,1,2,wide,40", "line 2: 'wide' under 'x1'"),
        ("a,,3,1,2,30,40\na.mp4,,3,1,2,31,40", "lines 2 and 3 give 'a, frame 3' different"),
    ],
)
def test_a_bad_row_is_named(table, rows, message):
    with pytest.raises(InputError, match=message):
        read_boxes(table(HEADER + rows))


def test_no_box_of_a_scored_case_or_its_relatives_is_trained_on(table, tmp_path):
    cases = case_table(
        ("one", "free", "free", "train"),
        ("one", "tuned", "tuned", "val"),
        ("one", "tested", "p", "test"),
        ("one", "sibling", "p", "train"),
        ("one", "elsewhere", "elsewhere", "train"),
        ("two", "elsewhere", "elsewhere", "test"),
        ("three", "folded", "folded", "cv"),
    )
    for name in ("own.mp4", "copy.mp4"):
        (tmp_path / name).write_text(name)
    cases.loc[2, "image_digest"] = digest_file(tmp_path / "copy.mp4")
    expected = {"clips/free.mp4,": "train", "tuned,": "train", ",own.mp4": "train"}
    expected |= dict.fromkeys(["tested,", "sibling,", "elsewhere,", "folded,"], "scored")
    expected |= {",copy.mp4": "scored", "stranger,": "unknown_case"}
    boxes = read_boxes(table(HEADER + "".join(f"{row},,1,2,30,40\n" for row in expected)))
    boxes = with_roles(boxes, cases, tmp_path / "data", tmp_path)
    assert list(boxes["role"]) == list(expected.values())
    assert list(boxes["file"][:3:2]) == [tmp_path / "data/free.mp4", tmp_path / "own.mp4"]


def test_with_no_box_left_the_error_says_why(table, tmp_path):
    cases = case_table(("one", "a", "a", "cv"), ("one", "b", "b", "train"))
    path = table(HEADER + "a,,,1,2,30,40\nb,,,1,2,30,40")
    settings = {"size": None, "steps": 1, "threads": 1, "seed": 0, "code": ""}
    with pytest.raises(InputError, match="1 are of scored cases.*1 name a file that does not dec"):
        train_detector(cases, tmp_path, path, None, tmp_path / "w.safetensors", **settings)


def test_weights_learnt_without_a_clip_do_not_outlast_its_return(table, tmp_path, monkeypatch):
    counts = []
    monkeypatch.setattr(learning, "_train", lambda _, examples, *__: counts.append(len(examples)))
    monkeypatch.setattr(learning, "save_weights", lambda *a: a[2].parent.mkdir() or a[2].touch())
    cases = case_table(("one", "a", "a", "train"), ("one", "b", "b", "train"))
    path = table(HEADER + "a,,,1,2,30,40\nb,,,1,2,30,40")
    settings = {"size": 64, "steps": 1, "threads": 1, "seed": 0, "code": ""}
    for name in "abb":
        save_clip(tmp_path / f"{name}.mp4", [np.zeros((64, 64, 3), np.uint8)])
        train_detector(cases, tmp_path, path, None, tmp_path / "w.safetensors", **settings)
    assert counts == [1, 2]


@pytest.fixture
def examples(table, tmp_path):
    frames = (np.full((64, 128, 3), n, np.uint8) for n in range(8))
    save_clip(tmp_path / "a.avi", frames, "ffv1", "bgr0")
    Image.new("L", (128, 64), 9).save(tmp_path / "a.png")

    def read(name, rows):
        path = table(HEADER + rows)
        found = read_examples(tmp_path / name, read_boxes(path), 64, path)
        return {int(rgb[0, 0, 0]): box is not None and box.tolist() for rgb, box in found}

    return read


def test_a_frames_own_box_goes_before_the_clips(examples):
    found = examples("a.avi", "a,,,10,20,50,60\na,,3,0,0,129,64\na,,4,,,,")
    whole = [5, 10, 25, 30]
    assert found == {1: whole, 3: [0, 0, 64, 32], 4: False, 5: whole, 7: whole}
    assert examples("a.png", "a,,,10,20,50,60") == {9: whole}


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,,8,1,2,30,40", "only frames 0 to 7"), ("a,,,20,10,60,100", "128 wide and 64 high")],
)
def test_a_row_that_does_not_fit_its_clip_is_named(examples, row, message):
    with pytest.raises(InputError, match=f"boxes.csv: line 2: .*{message}"):
        examples("a.avi", row)
