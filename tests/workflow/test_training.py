"""Training through the workflow, watched from inside by a user's own network."""

import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from safetensors.numpy import load_file

from medpodium.phantoms.chest import draw_chest
from support.workflow import Project

pytestmark = pytest.mark.workflow

SIDE = 96
WATCHER = """
import os
import signal
from pathlib import Path

import torch
from torch import nn

from medpodium.models import training

training.SAVE_EVERY_S = 0


class Watcher(nn.Module):
    '''Counts, among its weights, how often it was shown each sum of pixels.'''

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.AvgPool2d(24), nn.Flatten(), nn.Dropout(), nn.Linear(16, 2))
        self.register_buffer("shown", torch.zeros(2, 2**16, dtype=torch.uint8))

    def forward(self, inputs):
        sums = (inputs * 255).round().long().sum((1, 2, 3)) % 2**16
        if not torch.is_inference_mode_enabled():
            self.shown[int(self.training), sums] += 1
        if self.shown[1].max() == 2 and Path("doomed").exists():
            self.steps = getattr(self, "steps", 0) + 1
            if self.steps == 3:
                Path("doomed").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
        return self.layers(inputs)
"""
DEFINITION = """
title: Chests
cases: %s.csv
modality: xray
input_size: 96
tasks: {ill: {kind: classification, truth: ill, classes: [healthy, ill]}}
"""
METHOD = {"baseline": "net.py:Watcher", "epochs": 2, "batch_size": 2, "threads": 1}
METHOD |= {"augment": "none", "keep": "last"}
TESTED, FOLDED = (f"results/work/{name}/tasks/ill/methods" for name in ("tested", "folded"))


def draw_cases(folder):
    """Two pictures a patient. Cases 0 and 1 are the patient of test case 39, and 2 a copy of 38."""
    rng = np.random.default_rng(0)
    pictures = [draw_chest(rng, (SIDE, SIDE), number // 2 % 2)[0] for number in range(40)]
    pictures[2] = (pictures[38] * 0.95).astype(np.uint8)
    cases = pd.DataFrame({"case": [f"c{number:02}" for number in range(40)]})
    cases = cases.assign(image=cases["case"] + ".png", ill=cases.index // 2 % 2)
    cases["group"] = ["late", "late", *(f"p{number // 2}" for number in range(2, 39)), "late"]
    for name, picture in zip(cases["image"], pictures, strict=True):
        Image.fromarray(picture).save(folder / name)
    cases.to_csv(folder / "folded.csv", index=False)
    cases.assign(split=["train"] * 32 + ["test"] * 8).to_csv(folder / "tested.csv", index=False)
    sums = pd.Series([int(picture.sum()) % 2**16 for picture in pictures], cases["case"])
    assert sums.is_unique
    return cases.set_index("case").assign(sum=sums)


def configure(project, device="cpu", **keys):
    def benchmark(name, **methods):
        return {"definition": f"{name}.yaml", "tasks": {"ill": {"methods": methods}}}

    tested = benchmark("tested", watcher=METHOD | keys, twin=METHOD)
    folded = benchmark("folded", watcher=METHOD) | {"folds": 2}
    return project.configure({"tested": tested, "folded": folded}, device=device)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = configure(Project(tmp_path_factory.mktemp("watched")))
    project.cases = draw_cases(project.folder)
    (project.folder / "net.py").write_text(WATCHER)
    for name in ("tested", "folded"):
        (project.folder / f"{name}.yaml").write_text(DEFINITION % name)
    (project.folder / "doomed").touch()
    project.run(f"{TESTED}/watcher/fold0.csv", succeeds=False)
    project.run(
        f"{TESTED}/watcher/predictions",
        f"{TESTED}/twin/fold0.csv",
        *(f"{FOLDED}/watcher/fold{fold}.csv" for fold in (0, 1)),
    )
    return project


def shown(project, methods, fold):
    """The cases that the network was validated on, and those that it learnt from."""
    weights = load_file(project.folder / methods / f"watcher/fold{fold}.safetensors")
    cases, counts = project.cases, weights["network.own.shown"][:, 1:]
    sides = [cases[side[cases["sum"] - 1] > 0] for side in counts]
    assert counts.sum() == 2 * sum(map(len, sides))  # each twice, and nothing else
    assert len(sides[0]) > 1
    assert not set(sides[0]["group"]) & set(sides[1]["group"])
    return pd.concat(sides)


def test_no_test_case_patient_or_copy_reaches_training_or_validation(project):
    read = set(shown(project, TESTED, 0).index)
    assert {f"c{number:02}" for number in range(4, 32)} <= read
    assert read <= {f"c{number:02}" for number in range(3, 32)}


def test_no_fold_is_shown_a_case_patient_or_copy_that_it_answers_for(project):
    folds = project.table("folded/cases.csv").set_index("case")["fold"]
    for fold in (0, 1):
        read, scored = shown(project, FOLDED, fold), project.cases[folds == fold]
        assert len(read) + len(scored) == 40
        assert not set(read["group"]) & set(scored["group"])
        assert ("c02" in read.index) == ("c38" in read.index)


def test_a_killed_job_resumes_within_its_epoch_and_ends_as_an_unbroken_one(project):
    log = (project.results / "logs/tested/ill/watcher/train0.log").read_text()
    assert "Resuming after step" in log
    assert "epoch 1 of 2" not in log
    for name in ("fold0.safetensors", "fold0.curve.csv"):
        broken, whole = (project.folder / TESTED / each / name for each in ("watcher", "twin"))
        assert broken.read_bytes() == whole.read_bytes()


def test_a_setting_of_inference_trains_nothing_and_an_edit_of_the_class_does(project):
    target = f"{TESTED}/watcher/predictions"
    assert configure(project, precision="bfloat16").planned(target) == {"predict": 1}
    (project.folder / "net.py").write_text(WATCHER + "# edited\n")
    assert configure(project).planned(target) == {"train": 1, "predict": 1}


def test_with_a_gpu_jobs_ask_for_it_and_take_the_cuda_environment(project, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Made up (UUID: GPU-0)'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    plan = configure(project, "auto").run(f"{TESTED}/watcher/predictions", "--dry-run")
    assert plan.count(" gpu=1") == plan.count(" local_gpu=1") == 2
    assert "envs/cuda.yaml will be created" in plan
    trained = {"baseline": METHOD["baseline"], "weights": f"{TESTED}/twin/fold0.safetensors"}
    tested = {"definition": "tested.yaml", "tasks": {"ill": {"methods": {"again": trained}}}}
    plan = project.configure({"tested": tested}).run(f"{TESTED}/again/predictions", "--dry-run")
    assert (plan.count(" gpu=0"), plan.count(" gpu=1")) == (1, 1)
