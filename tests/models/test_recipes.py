"""Each recipe on a network that it is for, and each kind of task on its phantoms."""

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from PIL import Image
from safetensors.torch import load

from medpodium.io.tables import write_table
from medpodium.models.networks.parts import Classifier
from medpodium.phantoms.brain import FLUID, WHITE, draw_brain
from medpodium.phantoms.chest import draw_chest
from medpodium.phantoms.eye import Finding, draw_eye
from medpodium.preprocess.prepared import Crop, Prepared
from medpodium.preprocess.window import Window
from support.training import CLASSES, LENGTH, OUTLINE, Bench, blocks, case_table, setting_of

pytestmark = pytest.mark.slow

RESNET = {"encoder": "resnet10t", "encoder_weights": "none"}


def eyes(folder, count=60, scored=20, size=(8, 32, 32)):
    rng, cases = np.random.default_rng(0), case_table(count, scored, ".bin")
    (folder / "inputs").mkdir(parents=True)
    for number, name in enumerate(cases["image"]):
        finding = Finding.MACULA_OFF_BILATERAL if number % 2 else Finding.NORMAL
        clip = draw_eye(rng, size, finding)
        Prepared(clip[None], Crop.whole(Window.whole(size[1:]))).save(folder / "inputs" / name)
    write_table(cases.assign(input=cases["image"]), folder / "inputs/index.csv")
    cases["truth"] = (cases.index % 2).astype(str)
    return Bench(folder, cases, setting_of(CLASSES, "ultrasound", list(size)))


def brains(folder, task, count, scored):
    rng, cases = np.random.default_rng(0), case_table(count, scored, ".nii")
    for row, name in cases["image"].items():
        brain = draw_brain(rng, (24, 24, 24), rng.uniform(21, 36), False)
        for prefix, voxels in {"": brain.image, "mask_": brain.labels}.items():
            volume = sitk.GetImageFromArray(voxels)
            volume.SetSpacing(brain.spacing_mm[::-1])
            sitk.WriteImage(volume, folder / f"{prefix}{name}")
        cases.loc[row, ["truth", "truth_length"]] = f"mask_{name}", str(brain.lengths_mm["TCD"])
    cases["truth_digest"] = cases["case"]
    return Bench(folder, cases, setting_of(task, "volume", [24])).prepare()


def answers(bench, **keys):
    bench.train(**keys)
    table = pd.read_csv(bench.predict(**keys) / "predictions.csv")
    return table.merge(bench.cases, on="case")


def dice(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("clips", {"baseline": "unetplusplus"}),
        ("clips", {"baseline": "unetplusplus", "recipe": "tuned"}),
        (OUTLINE, {"baseline": "dla", "width": 4, **RESNET}),
        (OUTLINE, {"baseline": "unet", "width": 4, "frozen": True, **RESNET}),
        (CLASSES, {"baseline": "classifier", **RESNET}),
        (CLASSES, {"baseline": "resnet34", **RESNET}),
        (CLASSES, {"baseline": "convnext", **RESNET, "encoder": "convnext_atto"}),
        (CLASSES, {"baseline": "flair", "probe_epochs": 2, **RESNET}),
        (LENGTH, {"baseline": "resnet34", "recipe": "tuned", **RESNET}),
    ],
)
def test_each_recipe_takes_steps_and_predicts(tmp_path, task, keys):
    bench = eyes(tmp_path, 12, 4, (4, 16, 16)) if task == "clips" else blocks(tmp_path, task)
    bench.train(**keys, epochs=2)
    losses = bench.curve()[["training_loss", "validation_loss"]]
    assert np.isfinite(losses).all(axis=None)
    assert losses["validation_loss"].is_unique
    assert len(pd.read_csv(bench.predict(**keys, epochs=2) / "times.csv")) == 4


def test_a_probe_runs_its_encoder_once_a_case_and_leaves_it_alone(tmp_path, monkeypatch):
    bench, keys = blocks(tmp_path, CLASSES), {"baseline": "flair", **RESNET}
    features, passes = Classifier.features, []
    monkeypatch.setattr(Classifier, "features", lambda *a: passes.append(len(a[1])) or features(*a))
    first = load(bench.train(**keys, epochs=1))
    assert sum(passes) == 16
    later = load(bench.train(**keys, epochs=5, keep="last"))
    assert sum(passes) == 2 * 16
    assert {key.split(".")[1] for key in first if not first[key].equal(later[key])} == {"head"}


def test_clips_are_classified(tmp_path):
    table = answers(eyes(tmp_path), baseline="small_cnn", width=8)
    assert ((table["probability"] > 0.5) == (table["truth"] == "1")).mean() >= 0.9


def test_brains_are_measured(tmp_path):
    table = answers(brains(tmp_path, LENGTH, 24, 8), baseline="small_cnn", width=4, epochs=10)
    truth = table["truth_length"].astype(float)
    assert (table["length"] - truth).abs().mean() < 0.6 * (truth - truth.mean()).abs().mean()


def test_brains_are_segmented_by_patches(tmp_path):
    task = {"kind": "segmentation", "labels": dict.fromkeys(range(1, 8), "tissue")}
    bench, keys = brains(tmp_path, task, 8, 1), {"baseline": "unet3d", "width": 8, "depth": 2}
    bench.train(**keys, patch=16, epochs=30)
    paths = bench.predict(**keys) / "c07.nii.gz", tmp_path / "mask_c07.nii"
    found, truth = (sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in paths)
    for large in (FLUID, WHITE):  # ninety steps are too few for the small tissues
        assert dice(found == large, truth == large) > 0.55
        assert dice(truth >= 0, truth == large) < 0.25


def test_chests_are_segmented_by_the_tuned_recipe(tmp_path):
    rng, cases, masks = np.random.default_rng(0), case_table(50, 10), []
    for name in cases["image"]:
        picture, mask = draw_chest(rng, (64, 64), True)
        Image.fromarray(picture).save(tmp_path / name)
        Image.fromarray(mask).save(tmp_path / f"mask_{name}")
        masks.append(mask)
    cases = cases.assign(truth="mask_" + cases["image"], truth_digest=cases["case"])
    task = {"kind": "segmentation", "labels": {1: "infection"}}
    bench = Bench(tmp_path, cases, setting_of(task, size=[64])).prepare()
    keys = {"baseline": "unet", "recipe": "tuned", "decoder": [16, 16], "depth": 3, **RESNET}
    bench.train(**keys, epochs=12, batch_size=4, learning_rate=0.01)
    folder = bench.predict(**keys)
    found = np.array([np.asarray(Image.open(folder / name)) > 0 for name in cases["image"][40:]])
    assert dice(found, np.array(masks[40:])) > 0.55
