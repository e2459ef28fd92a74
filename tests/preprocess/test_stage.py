import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.io.errors import InputError
from medpodium.io.tables import load_table
from medpodium.preprocess.prepared import load_prepared
from medpodium.preprocess.stage import prepare_cases
from support.screens import save_clip


def prepare(folder, modality, size, **digests):
    names = list(digests)
    cases = pd.DataFrame(
        {"case": names, "image": [f"{n}.png" for n in names], "image_digest": digests.values()}
    )
    crops = prepare_cases(cases, folder, folder / "inputs/index.csv", modality, size, "code", 2)
    index = load_table(folder / "inputs/index.csv")
    inputs = {
        digest: load_prepared(folder / "inputs" / name).values for digest, name in index.to_numpy()
    }
    return crops.set_index("case"), inputs


def test_an_xray_is_stretched_by_area_and_not_padded(tmp_path):
    Image.fromarray(np.array([[0, 20, 100, 100], [40, 60, 200, 200]] * 4, np.uint8)).save(
        tmp_path / "a.png"
    )
    crops, inputs = prepare(tmp_path, "xray", [2, 2], a="1")
    assert inputs["1"].tolist() == [[[30, 150], [30, 150]]]
    assert list(crops.loc["a", ["status", "x0", "y0", "x1", "y1"]]) == ["ok", 0, 0, 4, 8]


def test_a_fundus_is_cropped_to_its_field_and_stays_round(tmp_path):
    rows, columns = np.ogrid[:300, :500]
    field = np.hypot(rows - 149.5, columns - 299.5) < 120
    Image.fromarray((field[..., None] * [180, 80, 30]).astype(np.uint8)).save(tmp_path / "eye.png")
    Image.new("RGB", (40, 20), (90, 90, 90)).save(tmp_path / "blank.png")
    crops, inputs = prepare(tmp_path, "fundus", [60, 60], eye="1", blank="2")
    assert list(crops.loc["eye", ["x0", "y0", "x1", "y1"]]) == pytest.approx(
        [180, 30, 420, 270], abs=2
    )
    assert (inputs["1"][0] > 90).mean() == pytest.approx(np.pi / 4, abs=0.02)
    assert inputs["1"][:, 30, 30].tolist() == [180, 80, 30]
    assert list(crops.loc["blank", ["status", "x1", "y1"]]) == ["not_found", 40, 20]
    assert inputs["2"][0, [5, 30, 55], 30].tolist() == [0, 90, 0]


def test_an_unreadable_image_is_flagged_and_stops_nothing(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("<html>")
    crops, inputs = prepare(tmp_path, "xray", [2, 2], a="1", b="2")
    assert list(crops["status"]) == ["ok", "unreadable"]
    assert list(inputs) == ["1"]


def test_an_input_is_made_again_only_for_new_content_or_settings(tmp_path):
    Image.new("L", (4, 4), 7).save(tmp_path / "a.png")
    prepare(tmp_path, "xray", [1, 1], a="1")
    Image.new("L", (4, 4), 9).save(tmp_path / "a.png")
    assert prepare(tmp_path, "xray", [1, 1], a="1")[1]["1"].item() == 7
    assert prepare(tmp_path, "xray", [1, 1], a="2")[1]["2"].item() == 9
    assert prepare(tmp_path, "xray", [1, 2], a="2")[1]["2"].shape == (1, 1, 2)
    assert len(list(tmp_path.glob("inputs/*.bin"))) == 1


def test_labels_without_images_cannot_train_a_network(tmp_path):
    with pytest.raises(InputError, match="labels but no images"):
        prepare(tmp_path, "xray", [2, 2], a="")


def test_raw_clips_are_cropped_or_flagged_and_follow_their_box(tmp_path):
    frames = np.full((3, 32, 48, 3), 255, np.uint8)
    frames[:, 8:24, 16:32] = 51
    save_clip(tmp_path / "a.avi", frames, "ffv1", "bgr0")
    (tmp_path / "c.avi").write_text("<html>")
    names = ["a", "b", "c"]
    cases = pd.DataFrame(
        {"case": names, "image": ["a.avi", "a.avi", "c.avi"], "image_digest": names}
    )
    index = tmp_path / "inputs/index.csv"
    for x0, shades in ((16, [0.2, 0.2]), (8, [1, 0.2])):
        rows = [["a", "ok", x0, 8, x0 + 16, 24], ["b", "not_found"], ["c", "unreadable"]]
        globes = pd.DataFrame(rows, columns=["image_digest", "status", "x0", "y0", "x1", "y1"])
        crops = prepare_cases(cases, tmp_path, index, "ultrasound", [1, 1, 2], "", 1, globes)
        assert list(crops["status"]) == ["ok", "not_found", "unreadable"]
        boxes = crops[["x0", "y0", "x1", "y1"]].to_numpy()[:2].tolist()
        assert boxes == [[x0, 8, x0 + 16, 24], [0, 0, 48, 32]]
        cropped, _ = load_table(index)["input"]
        assert load_prepared(index.parent / cropped).values.ravel() == pytest.approx(shades)
