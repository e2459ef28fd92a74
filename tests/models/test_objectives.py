import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from medpodium.config.recipes import PLAIN
from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.models.objectives import Classify, Measure, Segment
from medpodium.preprocess.window import Window


def segment(labels=1):
    return Segment(Segmentation(labels={n + 1: "" for n in range(labels)}), Path())


def loss(objective, logits, targets, *terms):
    return objective.loss(logits, targets, replace(PLAIN, loss=terms)).item()


def test_weighted_cross_entropy_is_torchs_with_the_inverse_counts():
    objective, targets = Classify(Classification(classes=list("abc"))), np.array([0, 0, 0, 1, 2, 2])
    logits = torch.randn(6, 3, generator=torch.Generator().manual_seed(0))
    for balance, weights in {"weights": [1 / 3, 1, 1 / 2], "none": [1.0] * 3}.items():
        objective.adapt(targets, replace(PLAIN, balance=balance))
        expected = functional.cross_entropy(logits, torch.tensor(targets), torch.tensor(weights))
        found = loss(objective, logits, torch.tensor(targets), "cross_entropy")
        assert found == pytest.approx(expected.item())


def test_the_focal_loss_is_torchvisions():
    logits = torch.randn(2, 2, 5, 6, generator=torch.Generator().manual_seed(0))
    masks = logits[:, 0].flip(1) > 0.5
    expected = sigmoid_focal_loss(logits[:, 1] - logits[:, 0], masks.float(), 0.25, 2, "mean")
    assert loss(segment(), logits, masks, "focal") == pytest.approx(expected.item())


def test_dice_pooled_by_case_and_as_a_score():
    truth = torch.tensor([[[1, 1, 1, 1]], [[1, 0, 0, 0]], [[0, 0, 0, 0]]])
    found = torch.tensor([[[1, 1, 1, 0]], [[0, 1, 0, 0]], [[0, 0, 0, 0]]])
    logits = 50.0 * functional.one_hot(found).movedim(-1, 1)
    pooled, by_case = 1 - 7 / 10, 1 - (7 / 8 + 1 / 3 + 1) / 3  # with 1 added above and below
    assert loss(segment(), logits, truth, "dice") == pytest.approx(pooled)
    assert loss(segment(), logits, truth, "dice", "case_dice") == pytest.approx(pooled + by_case)
    assert segment().scores(logits, truth).tolist() == pytest.approx([6 / 7, 0, 1])


def test_masks_with_a_finding_are_topped_up_and_empty_ones_never():
    few, most = np.array([0, 0, 1, 0, 0]).reshape(5, 1, 1), np.array([1, 1, 0]).reshape(3, 1, 1)
    assert [(list(rows), lacking) for rows, lacking in segment().scarce(few)] == [([2], 3)]
    assert [lacking for _, lacking in segment().scarce(most)] == [0]


def test_a_measurements_score_is_one_less_the_relative_error_of_what_is_known():
    outputs = torch.tensor([[10 * math.log(1.2), 7]])
    scores = Measure(Measurement(truth=["a", "b"])).scores(outputs, torch.tensor([[0, math.nan]]))
    assert scores.tolist() == pytest.approx([0.8])


@pytest.mark.parametrize("term", ["cross_entropy", "focal", "dice", "case_dice"])
def test_ignored_pixels_are_as_if_cut_out(term):
    partial = Segment(Segmentation(labels={1: "", 2: ""}, ignore_label=9), Path())
    whole, weighted = segment(2), replace(PLAIN, balance="weights", loss=(term,))
    targets = torch.tensor([[0, 1, 2, 0, 3, 3], [1, 1, 0, 0, 3, 3]])
    logits = torch.randn(2, 3, 6, generator=torch.Generator().manual_seed(0), requires_grad=True)
    partial.adapt(targets.numpy(), weighted)
    whole.adapt(targets.numpy()[:, :4], weighted)
    found = partial.loss(logits, targets, weighted)
    found.backward()
    assert found.item() == pytest.approx(loss(whole, logits[..., :4], targets[:, :4], term))
    assert logits.grad[..., :4].all() and not logits.grad[..., 4:].any()
    assert partial.scores(logits, targets).equal(whole.scores(logits[..., :4], targets[:, :4]))
    assert loss(partial, logits, torch.full_like(targets, 3), term) == 0


def test_the_ignore_label_becomes_the_target_beyond_all_classes(tmp_path):
    Image.fromarray(np.uint8([[0, 2], [3, 5]])).save(tmp_path / "mask.png")
    objective = Segment(Segmentation(labels={2: "", 5: ""}, ignore_label=3), tmp_path)
    case = {"truth": "mask.png", "image": "image.png"}
    assert objective.target(case, Window.whole((2, 2)), (2, 2)).tolist() == [[0, 1], [3, 2]]
