"""A lab's own definition and table."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.workflow import Project, edit

pytestmark = pytest.mark.workflow

COLOURS = ["red", "green", "blue"]
DEFINITION = """
title: Squares
cases: cases.csv
modality: photo
input_size: 16
tasks:
  colour: {kind: classification, truth: colour, classes: [red, green, blue], rank_by: f1}
"""


def draw_squares(folder, count):
    rng = np.random.default_rng(0)
    rows = []
    for number in range(count):
        pixels = rng.integers(0, 120, (40, 48, 3), dtype=np.uint8)
        top, left = rng.integers(0, 24, 2)
        pixels[top : top + 14, left : left + 14, number % 3] = 255
        Image.fromarray(pixels).save(folder / f"{number}.png")
        split = "test" if number >= count - 12 else "train"
        rows.append((f"{number:04}", f"{number}.png", COLOURS[number % 3], split))
    table = pd.DataFrame(rows, columns=["case", "image", "colour", "split"])
    table.to_csv(folder / "cases.csv", index=False)
    answers = table.query("split == 'test'")[["case", "colour"]]
    answers.rename(columns={"colour": "label"}).to_csv(folder / "oracle.csv", index=False)
    (folder / "squares.yaml").write_text(DEFINITION)


def configure(project):
    methods = {
        "network": {"baseline": "small_cnn", "width": 8, "epochs": 12},
        "oracle": {"predictions": "oracle.csv"},
    }
    tasks = {"colour": {"methods": methods}}
    return project.configure({"squares": {"definition": "squares.yaml", "tasks": tasks}})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("squares") / "a lab's földer")
    configure(project)
    draw_squares(project.folder, 48)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """The finished project, moved."""
    return finished.moved_to(tmp_path / "moved")


def test_three_classes_are_learnt_and_ranked(finished):
    board = finished.table("squares/colour/leaderboard.csv").set_index("method")
    assert board.at["oracle", "f1"] == 1
    assert board.at["network", "accuracy"] > 0.9
    assert "0047" in set(finished.table("squares/colour/scores.csv")["case"])


def test_results_whose_record_is_lost_do_not_pass_for_current(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned() == project.planned("--forceall") != {}


def test_the_number_of_jobs_does_not_grow_with_the_cases(finished, tmp_path):
    larger = configure(Project(tmp_path))
    draw_squares(tmp_path, 300)
    assert larger.planned() == finished.planned("--forceall")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("my.yaml", "epochs", "epoch", "network: unknown key 'epoch'. Did you mean 'epochs'?"),
        ("my.yaml", "oracle.csv", "oracel.csv", "oracel.csv does not exist. Did you mean"),
        ("cases.csv", "0.png,red", "0.png,rde", "cases.csv: line 2: 'rde' is none of the classes"),
    ],
)
def test_a_mistake_gets_one_plain_message_before_any_job(project, file, old, new, message):
    edit(project.folder / file, old, new)
    output = project.run(succeeds=False)
    assert output.count(message) == output.count("Error") == 1
    assert "Traceback" not in output
    assert "Job stats" not in output
