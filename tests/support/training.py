"""Training and running networks as the rules do, on small made-up tasks and without Snakemake."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from PIL import Image

from medpodium.config.definition import Definition
from medpodium.config.method import Setting
from medpodium.config.methods import parse_method
from medpodium.models.inference import Inference, predict_folds
from medpodium.models.stage import Course, train_fold
from medpodium.models.trainee import Trainee
from medpodium.preprocess.stage import prepare_cases
from medpodium.workflow import training
from medpodium.workflow.plan import Entry

OUTLINE = {"kind": "segmentation", "labels": {3: "dim", 7: "bright"}}
CLASSES = {"kind": "classification", "classes": ["no", "yes"]}
LENGTH = {"kind": "measurement", "truth": "length"}


def setting_of(task, modality="xray", size=None, name="t", evaluation="test_set"):
    fields = {"title": "", "cases": "", "modality": modality, "input_size": size}
    definition = Definition(**fields, evaluation=evaluation, tasks={name: task})
    return Setting(definition, name, False)


@dataclass
class Bench:
    """One task's cases, with their files in `folder`."""

    folder: Path
    cases: pd.DataFrame
    setting: Setting

    @property
    def index(self):
        return self.folder / "inputs/index.csv"

    def prepare(self):
        benchmark = self.setting.benchmark
        prepare_cases(
            self.cases, self.folder, self.index, benchmark.modality, benchmark.size, "", 1
        )
        return self

    def told(self, device="cpu", **keys):
        """What the two rules are told of a method with these keys."""
        method = parse_method({"threads": 1} | keys)
        method.check(self.setting)
        plan = SimpleNamespace(
            entries={"t": {"m": Entry("m", "", method)}},
            benchmark=SimpleNamespace(definition=self.setting.benchmark),
            config=SimpleNamespace(seed=0),
            made_up=False,
        )
        params, sources = training.trainee(plan, "t", "m", device), training.sources(plan)["t"]["m"]
        return (
            Trainee.located(params, sources, self.folder, self.index),
            Course(**training.course(plan, "t", "m")),
            Inference(**training.inference(plan, "t", "m")),
        )

    def weights(self, name="a"):
        return self.folder / name / "fold0.safetensors"

    def train(self, name="a", **keys):
        """The bytes of the weights."""
        trainee, course, _ = self.told(**keys)
        train_fold(trainee, course, self.cases, 0, "", self.weights(name))
        return self.weights(name).read_bytes()

    def curve(self, name="a"):
        return pd.read_csv(self.folder / name / "fold0.curve.csv")

    def predict(self, name="a", into="predictions", **keys):
        """The folder of answers."""
        trainee, _, inference = self.told(**keys)
        folder = self.folder / name / into
        predict_folds(trainee, inference, self.cases, [self.weights(name)], "", folder)
        return folder


def case_table(count, scored, suffix=".png"):
    names = [f"c{number:02}" for number in range(count)]
    table = pd.DataFrame(dict.fromkeys(["case", "group", "image_digest"], names))
    table = table.assign(task="t", fold="", split=["train"] * (count - scored) + ["test"] * scored)
    return table.assign(image=table["case"] + suffix, truth="", truth_digest="-")


def blocks(folder, task=OUTLINE):
    """Pictures of 20 × 36 with a dim block and a bright one. The last four are the test set."""
    rng, cases = np.random.default_rng(0), case_table(20, 4)
    for name in cases["case"]:
        mask = np.zeros((20, 36), np.uint8)
        for label, left in ((3, 0), (7, 18)):
            top, shift = rng.integers(0, 10), rng.integers(0, 8)
            mask[top : top + 10, left + shift : left + shift + 10] = label
        Image.fromarray(mask).save(folder / f"mask_{name}.png")
        picture = mask * 30 + rng.integers(0, 30, mask.shape, np.uint8)
        Image.fromarray(picture).save(folder / f"{name}.png")
    if task == OUTLINE:
        cases = cases.assign(truth="mask_" + cases["case"] + ".png", truth_digest=cases["case"])
    elif task == CLASSES:
        cases = cases.assign(truth=(cases.index % 4 == 0).astype(int).astype(str))
    else:
        cases = cases.assign(truth_length=(cases.index + 10).astype(str))
    return Bench(folder, cases, setting_of(task, size=[24, 24])).prepare()
