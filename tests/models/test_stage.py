import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from medpodium.io.errors import FileError
from medpodium.models.networks.small import SmallCNN, SmallUNet
from medpodium.models.stage import Trainee, predict_folds, split_for_training, train_fold
from medpodium.preprocess.stage import prepare_cases

OUTLINE = {"kind": "segmentation", "labels": {3: "dim", 7: "bright"}}


@pytest.fixture
def cases(tmp_path):
    """Pictures of 20 × 36 with a dim block and a bright one, labelled 3 and 7."""
    rng, names = np.random.default_rng(0), [f"c{number:02}" for number in range(20)]
    for name in names:
        mask = np.zeros((20, 36), np.uint8)
        for label, left in ((3, 0), (7, 18)):
            top, shift = rng.integers(0, 10), rng.integers(0, 8)
            mask[top : top + 10, left + shift : left + shift + 10] = label
        Image.fromarray(mask).save(tmp_path / f"mask_{name}.png")
        Image.fromarray(mask * 30 + rng.integers(0, 30, mask.shape, np.uint8)).save(
            tmp_path / f"{name}.png"
        )
    table = pd.DataFrame(
        {"case": names, "group": names, "image_digest": names, "truth_digest": names}
    )
    table = table.assign(task="t", fold="", split=["train"] * 16 + ["test"] * 4)
    table = table.assign(image=table["case"] + ".png", truth="mask_" + table["case"] + ".png")
    prepare_cases(table, tmp_path, tmp_path / "inputs/index.csv", "xray", [24, 24], "", 1)
    return table


def trainee(folder, **recipe):
    recipe = {"baseline": "small_unet", "width": 8, "epochs": 1, "batch_size": 4} | recipe
    return Trainee(
        recipe=recipe,
        task=OUTLINE,
        modality="xray",
        input_size=[24, 24],
        data=folder,
        index=folder / "inputs/index.csv",
    )


def weights(folder, cases, seed=0, name="a", **recipe):
    train_fold(trainee(folder, **recipe), cases, 0, seed, "", folder / name / "fold0.safetensors")
    return (folder / name / "fold0.safetensors").read_bytes()


def test_masks_come_back_on_the_source_grid_with_the_tasks_labels(tmp_path, cases):
    weights(tmp_path, cases, epochs=20, learning_rate=0.02)
    predict_folds(trainee(tmp_path), cases, [tmp_path / "a/fold0.safetensors"], tmp_path / "out")
    assert sorted(path.stem for path in (tmp_path / "out").iterdir()) == [
        "c16",
        "c17",
        "c18",
        "c19",
    ]
    for path in (tmp_path / "out").iterdir():
        truth = np.asarray(Image.open(tmp_path / f"mask_{path.name}"))
        assert (np.asarray(Image.open(path)) == truth).mean() > 0.9


def test_weights_depend_on_the_seed_and_on_nothing_of_the_test_set(tmp_path, cases):
    first = weights(tmp_path, cases)
    assert weights(tmp_path, cases[cases["split"] == "train"], name="b") == first
    assert weights(tmp_path, cases, seed=1) != first


def test_kept_weights_serve_only_until_a_training_mask_changes(tmp_path, cases, capsys):
    first = weights(tmp_path, cases)
    assert weights(tmp_path, cases) == first
    assert capsys.readouterr().out.count("Training on") == 1
    for name in cases["truth"]:
        Image.new("L", (36, 20), 3).save(tmp_path / name)
    assert weights(tmp_path, cases.assign(truth_digest="new")) != first


def test_a_training_mask_that_is_not_on_its_image_is_named(tmp_path, cases):
    Image.new("L", (20, 36)).save(tmp_path / "mask_c03.png")
    with pytest.raises(FileError, match="mask_c03.png: does not lie on its image"):
        weights(tmp_path, cases)


@given(st.lists(st.integers(0, 29), min_size=1, max_size=80), st.integers(0, 2), st.integers(0, 99))
def test_learning_choosing_and_scoring_share_no_patient(patients, fold, seed):
    cases = pd.DataFrame({"group": patients, "fold": np.mod(patients, 3)}).astype(str)
    cases = cases.assign(
        task="t", split="cv", truth=(cases.index % 2).astype(str), truth_digest="-"
    )
    learnt, chosen = split_for_training(cases, fold, seed)
    assert not set(learnt["group"]) & set(chosen["group"])
    assert sorted([*learnt.index, *chosen.index]) == list(cases.index[cases["fold"] != str(fold)])


@pytest.mark.parametrize("size", [(9, 37), (3, 16, 21), (4, 4)])
def test_networks_take_any_size(size):
    inputs = torch.zeros(2, 3, *size)
    assert SmallCNN(size, 3, 5, width=2)(inputs).shape == (2, 5)
    assert SmallUNet(size, 3, 5, width=2)(inputs).shape == (2, 5, *size)
