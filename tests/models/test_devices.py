"""No tensor stays behind on the CPU. The `meta` device refuses a mix of two, as a GPU does."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from medpodium.config.architectures import DECODERS, ERDES
from medpodium.config.recipes import Augmentation
from medpodium.models.augment import augment
from medpodium.models.samples import Samples
from support.training import CLASSES, LENGTH, OUTLINE, Bench, setting_of

ELSEWHERE = torch.device("meta")
EVERY_CHANGE = Augmentation(
    **dict.fromkeys(Augmentation.model_fields, 0.1) | {"flip": ["horizontal", "vertical"]}
)
ENCODER = {"encoder": "resnet10t", "encoder_weights": "none"}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("task", "modality", "keys"),
    [
        (CLASSES, "xray", {"baseline": "small_cnn"}),
        (LENGTH, "volume", {"baseline": "small_cnn"}),
        (
            OUTLINE | {"ignore_label": 9},
            "xray",
            {"baseline": "small_unet", "loss": ["cross_entropy", "focal", "dice", "case_dice"]},
        ),
        slow(CLASSES, "fundus", {"baseline": "resnet34", **ENCODER}),
        *(slow(OUTLINE, "xray", {"baseline": name, **ENCODER}) for name in DECODERS),
        *(slow(OUTLINE, "volume", {"baseline": name}) for name in ("unet3d", "unetplusplus")),
        *(slow(CLASSES, "ultrasound", {"baseline": name}) for name in ERDES),
    ],
)
def test_a_step_runs_wholly_on_the_device(tmp_path, task, modality, keys):
    trainee, course, _ = Bench(tmp_path, None, setting_of(task, modality, [32])).told(**keys)
    model, recipe = trainee.build(), replace(course.phases[0], augment=EVERY_CHANGE)
    trainee.make_ready(model, ELSEWHERE)
    inputs = np.zeros((2, trainee.channels, *trainee.size), np.uint8)
    targets = {
        "classification": np.arange(2),
        "measurement": np.zeros((2, 1), np.float32),
        "segmentation": inputs[:, 0],
    }[task["kind"]]
    model.objective.adapt(targets, recipe)
    batch = Samples(inputs.__getitem__, targets).batch(np.arange(2), ELSEWHERE)
    inputs, targets = augment(*batch, recipe, trainee.turning_axes, np.random.default_rng(0))
    outputs = model.network(inputs)
    model.objective.loss(outputs, targets, recipe).backward()
    gradients = [each.grad for each in model.parameters() if each.grad is not None]
    assert {each.device for each in gradients} == {ELSEWHERE}
    assert model.objective.scores(outputs.detach(), targets).shape == (2,)
