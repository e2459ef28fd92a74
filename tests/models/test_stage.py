import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load, save_file

from medpodium.io.errors import FileError, InputError
from medpodium.models import samples, training
from medpodium.models.stage import split_for_training
from support.training import CLASSES, LENGTH, OUTLINE, blocks, setting_of

UNET = {"baseline": "small_unet", "width": 4, "epochs": 1, "batch_size": 4}
CNN = UNET | {"baseline": "small_cnn"}
OWN = """
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Dropout())
        self.decoder = nn.Sequential(nn.Dropout(), nn.Conv2d(4, 3, 1))

    def forward(self, x):
        return self.decoder(self.encoder(x))
"""


@pytest.fixture
def bench(tmp_path):
    return blocks(tmp_path)


@pytest.fixture
def own(tmp_path):
    (tmp_path / "net.py").write_text(OWN)
    return {"baseline": f"{tmp_path}/net.py:Net", "batch_size": 4}


def test_weights_depend_on_the_seed_and_on_nothing_of_the_test_set(bench):
    first = bench.train(**UNET)
    assert bench.train(**UNET, seeds=1) != first
    bench.cases = bench.cases[bench.cases["split"] == "train"]
    assert bench.train("b", **UNET) == first


def test_kept_weights_serve_only_until_a_training_mask_changes(bench, capsys):
    first = bench.train(**UNET)
    assert bench.train(**UNET, precision="bfloat16", ranked=False) == first
    assert capsys.readouterr().out.count("Training on") == 1
    for name in bench.cases["truth"]:
        Image.new("L", (36, 20), 3).save(bench.folder / name)
    bench.cases["truth_digest"] = "new"
    assert bench.train(**UNET) != first
    assert len(list((bench.folder / "a/checkpoints").rglob("*.*"))) == 2


def test_a_users_class_counts_by_its_content_and_not_by_its_place(bench, own, capsys):
    first = bench.train(**own, epochs=1)
    (bench.folder / "moved").mkdir()
    file = (bench.folder / "net.py").rename(bench.folder / "moved/net.py")
    own["baseline"] = f"{file}:Net"
    assert bench.train(**own, epochs=1) == first
    assert capsys.readouterr().out.count("Training on") == 1
    file.write_text(OWN.replace("Dropout()", "Dropout(0.25)"))
    assert bench.train(**own, epochs=1) != first


def test_inputs_too_large_to_copy_give_the_same_weights(bench, monkeypatch):
    first = bench.train(**UNET, size=16)
    copied, on_disk = [], samples._on_disk
    monkeypatch.setattr(samples, "_LARGEST_COPY", 0)
    monkeypatch.setattr(samples, "_on_disk", lambda *a: copied.append(on_disk(*a)) or copied[-1])
    assert bench.train("b", **UNET, size=16) == first
    assert [each.shape[1:] for each in copied] == [(16, 16)] * 2  # the masks of both sides


@pytest.mark.parametrize("values", [[0, 5, 0, 0], [0, 0], [7]])
@pytest.mark.parametrize("shape", [(), (3, 2)])
def test_a_copy_on_disk_holds_empty_rows_too(tmp_path, values, shape):
    rows = [np.full(shape, value, np.int16) for value in values]
    np.testing.assert_array_equal(samples._on_disk(tmp_path, rows), np.stack(rows), strict=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_while_inputs_are_copied(bench, monkeypatch):
    full = partial(Path("/dev/full").open, "r+b")
    monkeypatch.setattr(samples, "TemporaryFile", lambda **_: full())
    with pytest.raises(OSError, match="No space left"):
        bench.train(**UNET)


def test_an_input_and_a_state_that_a_crash_left_empty_are_made_again(bench):
    first = bench.train(**UNET)
    (kept,) = bench.folder.glob("a/checkpoints/0/*")
    (kept / "curve.csv").unlink()
    (kept / "resume").mkdir()
    for path in (kept / "resume/0.pt", *bench.folder.glob("inputs/*.bin")):
        path.write_bytes(b"")
    assert bench.prepare().train(**UNET) == first


@pytest.mark.parametrize("last_step", [2, 4, 7, 15])
def test_a_broken_job_goes_on_to_the_same_bytes(bench, own, monkeypatch, capsys, last_step):
    """Four steps make an epoch, so it breaks within and between the epochs of both phases."""
    keys = own | {"probe_epochs": 1, "epochs": 3, "augment": {"rotate": 9, "noise": 0.1}}
    whole = bench.train(**keys)
    step, taken = training.Loop._step, []

    def breaking(*arguments):
        taken.append(None)
        if len(taken) == last_step + 1:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(training, "SAVE_EVERY_S", 0)
    monkeypatch.setattr(training.Loop, "_step", breaking)
    with pytest.raises(KeyboardInterrupt):
        bench.train("b", **keys)
    assert bench.train("b", **keys) == whole
    assert len(taken) == 16 + 1
    assert "Resuming after step" in capsys.readouterr().out
    pd.testing.assert_frame_equal(bench.curve("b"), bench.curve("a"))
    assert list(bench.curve()["epoch"]) == [1, 2, 3, 4]
    assert not bench.curve()["kept"][0]
    assert bench.curve()["kept"].sum() == 1


def test_a_frozen_encoder_keeps_its_weights_and_statistics_until_the_probe_ends(bench, own):
    def moved(**keys):
        after = load(bench.train("b", **own, weights=str(bench.weights()), **keys))
        names = [key for key in before if "own" in key and not before[key].equal(after[key])]
        return {name.split(".")[2] for name in names}

    before = load(bench.train(**own, epochs=1))
    assert moved(frozen=True, epochs=2) == {"decoder"}
    assert moved(probe_epochs=1, epochs=1) == {"decoder", "encoder"}


def test_the_curve_has_each_epoch_and_blanks_between_validations(bench):
    bench.train(**UNET | {"epochs": 5, "validate_every": 2})
    curve = bench.curve()
    assert list(curve) == ["epoch", "training_loss", "validation_loss", "validation_score", "kept"]
    assert list(curve.dropna()["epoch"]) == [2, 4, 5]
    assert curve["training_loss"].notna().all()
    assert list(curve.index[curve["kept"]]) == [curve["validation_loss"].idxmin()]


def test_weights_are_run_as_they_are_with_no_training_case(tmp_path):
    bench = blocks(tmp_path, LENGTH)
    first = bench.train(**CNN)
    bench.cases = bench.cases[bench.cases["split"] == "test"]
    keys = {"baseline": "small_cnn", "width": 4, "weights": str(tmp_path / "mine.safetensors")}
    shutil.copy(bench.weights(), keys["weights"])
    assert bench.train("b", **keys) == first
    assert bench.curve("b").empty
    save_file({k: v for k, v in load(first).items() if k != "objective.offset"}, keys["weights"])
    with pytest.raises(FileError, match="mine.safetensors: was not trained here"):
        bench.train("b", **keys)


@pytest.mark.parametrize(
    ("task", "keys", "renamed", "swapped"),
    [
        (CLASSES, CNN, {"classes": ["No", "ill"]}, {"classes": ["Yes", "well"]}),
        (
            OUTLINE,
            UNET,
            {"labels": {2: "bright", 1: "dark"}},
            {"labels": {3: "bright", 7: "dim"}},
        ),
        (LENGTH | {"truth": ["length", "width"]}, CNN, {}, {"truth": ["width", "length"]}),
    ],
)
def test_weights_are_not_run_on_their_classes_in_another_order(
    tmp_path, task, keys, renamed, swapped
):
    bench = blocks(tmp_path, task)
    bench.cases["truth_width"] = "5"
    trained = load(bench.train(**keys))
    mine = {"baseline": keys["baseline"], "width": 4, "weights": str(bench.weights())}
    bench.setting = setting_of(task | renamed, size=[24, 24])
    taken = load(bench.train("b", **mine))
    assert all(taken[key].equal(trained[key]) for key in trained if key.startswith("network"))
    bench.setting = setting_of(task | swapped, size=[24, 24])
    with pytest.raises(FileError, match="fold0.safetensors: was trained on .* another place"):
        bench.train("b", **mine)
    bench.train("b", **mine, epochs=1)
    assert len(bench.curve("b")) == 1


def test_a_training_mask_that_is_not_on_its_image_is_named(bench):
    Image.new("L", (20, 36)).save(bench.folder / "mask_c03.png")
    with pytest.raises(FileError, match="mask_c03.png: does not lie on its image"):
        bench.train(**UNET)


def test_divergence_and_a_lacking_gpu_are_plain_errors(tmp_path, monkeypatch):
    bench = blocks(tmp_path, CLASSES)
    with pytest.raises(InputError, match="diverged in epoch 1. Lower 'learning_rate'"):
        bench.train(**CNN, learning_rate=1e30)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="planned for a GPU.*'device: cpu'"):
        bench.train(**CNN, device="cuda")


def test_taking_over_weights_needs_no_gpu(tmp_path, monkeypatch):
    bench = blocks(tmp_path, LENGTH)
    first = bench.train(**CNN)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    keys = {"baseline": "small_cnn", "width": 4, "weights": str(bench.weights())}
    assert bench.train("b", **keys, device="cuda") == first


@pytest.mark.parametrize(("share", "chosen"), [(0.125, 2), (0.5, 8)])
def test_the_validation_share_holds_for_the_probe_too(bench, own, capsys, share, chosen):
    bench.train(**own, probe_epochs=1, epochs=1, validation_share=share)
    assert f"Training on {16 - chosen} cases, validating on {chosen}." in capsys.readouterr().out


@given(st.lists(st.integers(0, 29), min_size=1, max_size=80), st.integers(0, 2), st.integers(0, 99))
def test_learning_choosing_and_scoring_share_no_patient(patients, fold, seed):
    cases = pd.DataFrame({"group": patients, "fold": np.mod(patients, 3)}).astype(str)
    cases = cases.assign(
        task="t", split="cv", truth=(cases.index % 2).astype(str), truth_digest="-"
    )
    learnt, chosen = split_for_training(cases, fold, 0.15, seed)
    assert not set(learnt["group"]) & set(chosen["group"])
    assert sorted([*learnt.index, *chosen.index]) == list(cases.index[cases["fold"] != str(fold)])
