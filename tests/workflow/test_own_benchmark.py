"""A lab's own definition and table, and what reruns after each kind of edit."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.workflow import ROOT, Project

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
BOARD = "results/squares/colour/leaderboard.csv"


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


def configure(project, **task):
    methods = {
        "network": {"baseline": "small_cnn", "width": 8, "epochs": 12},
        "oracle": {"predictions": "oracle.csv"},
    }
    tasks = {"colour": {"methods": methods} | task}
    return project.configure({"squares": {"definition": "squares.yaml", "tasks": tasks}})


def edit(path, old, new):
    """Change a file, and leave its time as it was."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def costly(jobs):
    return {rule: count for rule, count in jobs.items() if not rule.startswith("report")}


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
    shutil.copytree(finished.folder, tmp_path / "moved", symlinks=True)
    return Project(tmp_path / "moved")


def test_three_classes_are_learnt_and_ranked(finished):
    board = finished.table("squares/colour/leaderboard.csv").set_index("method")
    assert board.at["oracle", "f1"] == 1
    assert board.at["network", "accuracy"] > 0.9
    assert "0047" in set(finished.table("squares/colour/scores.csv")["case"])


def test_a_move_a_touch_and_a_comment_rerun_nothing(project):
    for name in ("0.png", "cases.csv", "oracle.csv", "squares.yaml"):
        (project.folder / name).touch()
    edit(project.folder / "my.yaml", "benchmarks:", "# my run\nbenchmarks:")
    assert project.planned() == {}


def test_a_prediction_of_the_same_size_and_time_is_scored_again(project):
    edit(project.folder / "oracle.csv", "0036,red\n0037,green", "0036,green\n0037,red")
    assert costly(project.planned()) == {"score": 1, "rank": 1}
    project.run(BOARD)
    board = project.table("squares/colour/leaderboard.csv").set_index("method")
    assert board.at["oracle", "accuracy"] == pytest.approx(10 / 12)


def test_results_whose_record_is_lost_do_not_pass_for_current(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned() == project.planned("--forceall") != {}


def test_a_ranking_setting_reruns_only_the_ranking(project):
    assert costly(configure(project, rank_by="accuracy").planned()) == {"rank": 1}


def test_a_corrected_test_label_retrains_nothing(project):
    edit(project.folder / "cases.csv", "47.png,blue", "47.png,red")
    project.run(BOARD)
    log = project.results / "logs/squares/colour/network/train0.log"
    assert "earlier weights are kept" in log.read_text()
    board = project.table("squares/colour/leaderboard.csv").set_index("method")
    assert board.at["oracle", "accuracy"] == pytest.approx(11 / 12)


def test_a_library_edit_reruns_the_stages_that_import_it(project, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("config", "envs", "profiles", "rules", "scripts"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    project.checkout = checkout
    assert project.planned() == {}
    edit(checkout / "scripts/medpodium/score/classification.py", "1e-6", "2e-6")
    assert costly(project.planned()) == {"check_truth": 1, "score": 2, "rank": 1}


def test_the_number_of_jobs_does_not_grow_with_the_cases(finished, tmp_path):
    larger = configure(Project(tmp_path))
    draw_squares(tmp_path, 300)
    assert larger.planned() == finished.planned("--forceall")


def test_one_core_in_another_folder_gives_the_same_bytes(finished, project):
    shutil.rmtree(project.results)
    project.run(BOARD, cores=1)
    tables = list(finished.results.glob("squares/**/*.csv"))
    assert len(tables) > 8
    for table in tables:
        twin = project.results / table.relative_to(finished.results)
        assert twin.read_bytes() == table.read_bytes(), table.name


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
