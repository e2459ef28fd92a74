"""What running a method through the pipeline costs, against a bare loop with the same model.

    make speed SPEED="methods.py [--cases N] [--only KIND]"

The model is MobileNetV2 at 224 × 224, on one thread, and the cases are made-up fundus photographs
of 512 × 512 in PNG files. The bare loop reads with OpenCV, prepares, predicts and writes a table.
Each side is a fresh process, so start-up and loading count. Ours is the rule's work alone, and
then a whole call of Snakemake, planning and conda included. Ratios are by the clock.
"""

import argparse
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import cv2
import numpy as np
import pandas as pd
import torch
import torchvision
import yaml
from lines import BIN, ROOT, Line, Usage, show, watched

from medpodium.phantoms.fundus import draw_fundus

SIDE = 512
METHODS = {
    "onnx": {"onnx": "net.onnx", "channels": "rgb", "mean": 0.5, "std": 0.25, "output": "logits"},
    "python": {"python": "entry"},
}
TASK = {"kind": "classification", "classes": ["well", "ill"]}
PREPARE = """
import cv2, numpy as np
def prepare(bgr):
    rgb = cv2.cvtColor(cv2.resize(bgr, (224, 224), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
    return (rgb.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255 - 0.5) / 0.25
"""
CLASS = """
import torch, torchvision
class model:
    def load(self, dir_path):
        self.net = torchvision.models.mobilenet_v2(num_classes=2).eval()
        self.net.load_state_dict(torch.load(dir_path + "/weights.pt"))
    @torch.inference_mode()
    def predict(self, image):
        return self.net(torch.from_numpy(prepare(image))).double().softmax(1)[0, 1].item()
"""
BARE_MODELS = {
    "python": 'net = model(); net.load("entry"); predict = net.predict',
    "onnx": """
import onnxruntime
options = onnxruntime.SessionOptions(); options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("net.onnx", options)
def predict(image):
    well, ill = session.run(None, {"image": prepare(image)})[0][0].tolist()
    return 1 / (1 + np.exp(well - ill))
""",
}
BARE_LOOP = """
import csv
with open("cases.csv") as cases, open("bare.csv", "w") as table:
    print("case,probability", file=table)
    for case in csv.DictReader(cases):
        print(f"{case['case']},{predict(cv2.imread(case['image']))}", file=table)
"""
# What scripts/run_method.py does, less Snakemake.
RULE = """
import os, sys
from pathlib import Path
from medpodium.config.methods import parse_method
from medpodium.data.table import load_cases
from medpodium.models.outside.environment import method_variables
from medpodium.models.outside.job import Job
from medpodium.models.outside.stage import run_method
variables = method_variables(os.environ, os.path.dirname(sys.executable), {{}}, 1)
job = Job(task={task}, modality="fundus", data="images", digest="", seed=0, variables=variables)
run_method(parse_method({method}), job, load_cases(Path("listed.csv")), Path("{kind}/answers"))
"""


def make_cases(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    eyes = [draw_fundus(rng, SIDE, bool(n % 2), False)[..., ::-1] for n in range(10)]
    names = [f"{number:04}.png" for number in range(count)]
    (folder / "images").mkdir()
    for number, name in enumerate(names):
        eye = np.roll(eyes[number % len(eyes)], number // len(eyes), axis=1)
        cv2.imwrite(str(folder / "images" / name), eye)
    cases = pd.DataFrame({"case": [name[:4] for name in names], "image": names, "split": "test"})
    cases.assign(used=True, image_digest=names).to_csv(folder / "listed.csv", index=False)
    cases = cases.assign(image="images/" + cases["image"], label=np.arange(count) % 2)
    cases.to_csv(folder / "cases.csv", index=False)


def make_models(folder: Path) -> None:
    torch.manual_seed(0)
    net = torchvision.models.mobilenet_v2(num_classes=2)
    with torch.no_grad():  # with real statistics in its norms, the answers differ between cases
        for layer in net.modules():
            layer.momentum = 1.0  # type: ignore[assignment]
        net(torch.randn(4, 3, 224, 224))
    (folder / "entry").mkdir()
    (folder / "entry" / "model.py").write_text(PREPARE + CLASS)
    torch.save(net.eval().state_dict(), folder / "entry" / "weights.pt")
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, 224, 224),)
        torch.onnx.export(net, example, folder / "net.onnx", input_names=["image"], dynamo=False)


def through_snakemake(folder: Path, kind: str) -> Usage:
    definition = {"title": "Eyes", "cases": "cases.csv", "modality": "fundus", "tasks": {"t": TASK}}
    run = {"definition": "eyes.yaml", "tasks": {"t": {"methods": METHODS}}}
    (folder / "eyes.yaml").write_text(yaml.safe_dump(definition))
    (folder / "my.yaml").write_text(yaml.safe_dump({"benchmarks": {"eyes": run}}))
    options = ["--cores", "2", "--directory", str(folder), "--configfile", str(folder / "my.yaml")]
    watched(BIN / "snakemake", "results/eyes/cases.csv", *options, cwd=ROOT)
    options += ["--allowed-rules", "note_environment", "run_method"]
    target = f"results/work/eyes/tasks/t/methods/{kind}/{kind}"
    return watched(BIN / "snakemake", target, *options, cwd=ROOT)


def race(folder: Path, kinds: Iterable[str]) -> Iterator[Line]:
    for kind in kinds:
        method = METHODS[kind]
        program = PREPARE + CLASS * (kind == "python") + BARE_MODELS[kind] + BARE_LOOP
        bare = watched(sys.executable, "-c", program, cwd=folder).clock
        located = method | {kind: str(folder / str(method[kind]))}
        rule = RULE.format(task=TASK, method=located, kind=kind)
        times = {"the rule's work": watched(sys.executable, "-c", rule, cwd=folder).clock}
        tables = [folder / "bare.csv", folder / kind / "answers" / "predictions.csv"]
        np.testing.assert_allclose(*(pd.read_csv(t)["probability"] for t in tables), atol=1e-5)
        times["a call of Snakemake"] = through_snakemake(folder, kind).clock
        for side, ours in times.items():
            figures = f"{ours:.1f} s against {bare:.1f} s"
            yield Line(f"{kind}: {side}", figures, ours / bare, at_most=1.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--only", action="append", choices=list(METHODS))
    options = parser.parse_args()
    cases, kinds = options.cases, options.only or METHODS
    with tempfile.TemporaryDirectory() as name:
        make_cases(Path(name), cases)
        make_models(Path(name))
        show(f"A method on {cases:,} cases, over a bare loop", race(Path(name), kinds))


if __name__ == "__main__":
    main()
