"""One network, handed in four ways; and a class in an environment of its own."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch import nn

from support.outside import python_class
from support.workflow import Project

pytestmark = [pytest.mark.workflow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

DEFINITION = """
title: Tints
cases: cases.csv
modality: photo
tasks:
  tint: {kind: classification, truth: tint, classes: [warm, cold], rank_by: auroc}
"""
NETWORK = """
from torch import nn
def build():
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))
"""
LOAD = """
    self.net = build()
    self.net.load_state_dict(torch.load(dir_path + "/weights.pt"))
"""
PREDICT = """
    rgb = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), (8, 8), interpolation=cv2.INTER_AREA)
    batch = torch.from_numpy(rgb).permute(2, 0, 1)[None] / 255
    return self.net((batch - 0.5) / 0.25).softmax(1)
"""
# The same network in plain NumPy, since torch would take seconds to start for each case.
TOOL = """
import sys
import numpy as np
from PIL import Image

w = np.load("weights.npz")
x = (np.asarray(Image.open(sys.argv[1]))[::2, ::2] / 255 - 0.5) / 0.25
patches = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (0, 1))
hidden = np.einsum("yxcij,kcij->kyx", patches, w["0.weight"]) + w["0.bias"][:, None, None]
warm, cold = w["3.weight"] @ hidden.clip(0).ravel() + w["3.bias"]
open(sys.argv[2], "w").write(f"probability\\n{1 / (1 + np.exp(warm - cold))}\\n")
"""
METHODS = {
    "onnx": {"onnx": "net.onnx", "channels": "rgb", "mean": 0.5, "std": 0.25, "output": "logits"},
    "class": {"python": "entry.zip"},
    "tool": {"command": "python tool.py {input} {output}", "files": "weights.npz"},
    "ready": {"predictions": "ready.csv"},
}
SCORES = "results/tints/tint/scores.csv"


def draw(folder, count=8):
    """Pictures of 16 × 16 pixels in blocks of 2 × 2, and each at half that size."""
    small = np.random.default_rng(0).integers(0, 150, (count, 8, 8, 3), dtype=np.uint8)
    rows = []
    for number, pixels in enumerate(small):
        tint = ["warm", "cold"][number % 2]
        pixels[..., 2 * (number % 2)] += 100
        Image.fromarray(pixels.repeat(2, 0).repeat(2, 1)).save(folder / f"{tint}{number}.png")
        rows.append((f"{number:03}", f"{tint}{number}.png", tint, "test"))
    table = pd.DataFrame(rows, columns=["case", "image", "tint", "split"])
    table.to_csv(folder / "cases.csv", index=False)
    (folder / "tints.yaml").write_text(DEFINITION)
    return table["case"], small


def configure(project, methods):
    tasks = {"tint": {"methods": methods}}
    return project.configure({"tints": {"definition": "tints.yaml", "tasks": tasks}})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("outside") / "a lab's földer")
    interpreter = shutil.which("python", path=project.checkout / ".venv" / "bin")
    tool = METHODS["tool"] | {"command": [interpreter, "tool.py", "{input}", "{output}"]}
    blue = {"python": "blue"}
    folder = configure(project, METHODS | {"tool": tool, "blue": blue}).folder
    cases, small = draw(folder)

    torch.manual_seed(0)
    net = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2)).eval()
    batch = (torch.from_numpy(small).permute(0, 3, 1, 2) / 255 - 0.5) / 0.25
    chances = net(batch).softmax(1)[:, 1].tolist()
    pd.DataFrame({"case": cases, "probability": chances}).to_csv(folder / "ready.csv", index=False)
    torch.onnx.export(net, (batch[:1],), folder / "net.onnx", dynamo=False)
    np.savez(folder / "weights.npz", **net.state_dict())
    (folder / "tool.py").write_text(TOOL)
    python_class(folder / "entry", PREDICT, LOAD, "import cv2, torch" + NETWORK)
    torch.save(net.state_dict(), folder / "entry" / "weights.pt")
    shutil.make_archive(folder / "entry", "zip", folder / "entry")
    scribble = "open(dir_path + '/notes', 'w').write(str(time.time()))"
    python_class(folder / "blue", "return int(image[..., 0].mean() > 125)", scribble)
    project.run(SCORES)
    return project


def values(project, metric):
    scores = project.table("tints/tint/scores.csv").query("metric == @metric")
    return scores.pivot(index="case", columns="method", values="value")


def test_one_network_gets_the_same_scores_four_ways(finished):
    chances, classes = values(finished, "probability"), values(finished, "predicted")
    board = finished.table("tints/tint/leaderboard.csv").set_index("method")
    assert chances["ready"].std() > 0.01
    for method in METHODS:
        assert chances[method].tolist() == pytest.approx(chances["ready"].tolist(), abs=1e-6)
        assert classes[method].equals(classes["ready"])
        assert board.loc[method].equals(board.loc["ready"])


def test_a_class_gets_blue_first(finished):
    assert values(finished, "predicted")["blue"].tolist() == [0, 1] * 4


def test_an_edit_reruns_its_own_method_and_a_label_runs_no_model(finished):
    assert finished.planned(SCORES) == {}
    with (finished.folder / "tool.py").open("a") as file:
        file.write("# edited\n")
    assert finished.planned(SCORES) == {"run_method": 1, "score": 1, "rank": 1}

    table = finished.folder / "cases.csv"
    table.write_text(table.read_text().replace("warm0.png,warm", "warm0.png,cold"))
    finished.run("results/work/tints/tasks/tint/methods/onnx/onnx")
    log = finished.results / "logs" / "tints" / "tint" / "onnx" / "onnx.log"
    assert "8 of 8 answers are kept" in log.read_text()


def test_a_class_runs_in_its_own_environment_with_an_old_python(tmp_path):
    own = {"python": "old", "environment": "old.yaml", "seconds_per_case": 1}
    project = configure(Project(tmp_path), {"old": own})
    draw(tmp_path, 4)
    (tmp_path / "old.yaml").write_text(
        "channels: [conda-forge]\ndependencies: [python=3.8, numpy=1.21, nomkl]\n"
        "variables: {GREETING: hello}\n"
    )
    predict = """
        if image[..., 0].mean() > 125:
            time.sleep(60)
        return sys.version_info[:2] == (3, 8) and os.environ["GREETING"] == "hello"
    """
    python_class(tmp_path / "old", predict)
    answers = "work/tints/tasks/tint/methods/old/python"
    output = project.run(f"results/{answers}")
    assert project.table(f"{answers}/predictions.csv")["label"].tolist() == ["1", "1"]
    assert project.table(f"{answers}/failures.csv")["case"].tolist() == ["001", "003"]
    assert "Warning: tint/old ran out of its 1 s" in output
