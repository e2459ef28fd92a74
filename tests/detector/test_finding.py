"""The steps round the network. tests/workflow/test_roi.py runs the network itself."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from medpodium.detector import finding
from medpodium.detector.network import best_boxes
from medpodium.detector.training import Example, varied
from support.screens import save_clip


@pytest.fixture
def clip(tmp_path):
    return save_clip(tmp_path / "a.avi", np.zeros((12, 64, 128, 3), np.uint8), "ffv1", "bgr0")


def answering(boxes, scores):
    return lambda pictures: (np.array(boxes, float), np.array(scores))


def test_the_box_is_the_median_of_the_sure_frames_within_the_frame(clip):
    boxes = [[10, -3, 30, 20], [11, -1, 31, 22], [40, 9, 60, 30], [0, 0, 9, 9], [0, 0, 9, 9]]
    row = finding.look_at(answering(boxes, [0.9, 0.8, 0.3, 0.2, 0.1]), 64, 5, 0.25, clip)
    assert row == {"status": "ok", "score": 0.3, "x0": 22, "y0": 0, "x1": 62, "y1": 44}


@pytest.mark.parametrize(
    ("box", "scores"), [([10, 5, 30, 20], [0.9, 0, 0, 0]), ([70, 5, 90, 20], [0.9] * 4)]
)
def test_a_lone_alarm_or_a_box_off_the_frame_is_no_globe(clip, box, scores):
    assert finding.look_at(answering([box] * 4, scores), 64, 4, 0.25, clip)["status"] == "not_found"


def test_boxes_are_those_of_the_picture_and_not_of_its_padding():
    def network(batch):  # two anchors: a centre, the sides, and a score for each of two classes
        rows, columns = (batch[0, 0] == 1).nonzero().T + 0.5
        spot = [columns.mean(), rows.mean(), 10, 4, 0.1, 0.5]
        return [torch.tensor([[[1, 1, 1, 1, 0.9, 0.2], spot]]).mT]

    pictures = np.zeros((1, 21, 64, 3), np.uint8)
    pictures[0, 6:10, 30:40] = 255
    boxes, scores = best_boxes(network, pictures, globe=1)
    assert (boxes.tolist(), scores.tolist()) == ([[30, 6, 40, 10]], [0.5])


def test_a_clip_is_looked_at_again_only_for_new_content_weights_or_settings(clip, monkeypatch):
    folder, looks = clip.parent, []
    (folder / "b.avi").write_text("<html>")

    def detect(pictures):
        looks.append(pictures.shape)
        return np.array([[5, 5, 25, 25]]), np.array([0.9])

    monkeypatch.setattr(finding, "read_weights", lambda path: SimpleNamespace(path=path, size=64))
    monkeypatch.setattr(finding, "_detector", lambda weights: detect)
    turns = [("1", "w", None), ("1", "w", None), ("2", "w", None), ("2", "v", None), ("2", "v", 32)]
    for count, (digest, weights, size) in zip([1, 1, 2, 3, 4], turns, strict=True):
        (folder / "weights").write_text(weights)
        cases = pd.DataFrame({"image": ["a.avi", "b.avi"], "image_digest": [digest, "b"]})
        settings = {"size": size, "frames": 1, "confidence": 0.25, "code": "", "cores": 1}
        table = finding.find_globes(cases, folder, f"{folder}/weights", folder / "kept", **settings)
        assert (list(table["status"]), len(looks)) == (["ok", "unreadable"], count)
    assert looks[-2:] == [(1, 32, 64, 3), (1, 16, 32, 3)]
    assert len(list(folder.glob("kept/*"))) == 1


@given(st.integers(0, 2**32), st.integers(0, 60), st.integers(0, 30), st.integers(12, 60))
def test_a_varied_picture_keeps_its_box_on_the_eye(seed, x0, y0, side):
    rgb = np.zeros((90, 128, 3), np.uint8)
    rgb[y0 : y0 + side, x0 : x0 + side] = 255
    example = Example(rgb, np.array([x0, y0, x0 + side, y0 + side], float))
    picture, box = varied(example, (64, 96), np.random.default_rng(seed))
    assert picture.shape == (64, 96, 3)
    if box is not None:
        rows, columns = (picture[..., 1] > max(picture[..., 1].max() * 0.6, 120)).nonzero()
        lit = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert box == pytest.approx(lit, abs=1.1)
