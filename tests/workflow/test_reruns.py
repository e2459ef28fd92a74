"""One edit after another: the work that each causes, and at last the tables of a clean run.

The edits go from broad to narrow, so that no later rerun can hide a result left stale.
"""

import os
import re
import shutil
import time

import pytest

from support.lab import TEST_CASES, inputs_alone, save_start
from support.workflow import ROOT, edit

pytestmark = pytest.mark.workflow

PAGES = {"report": "", "report_cases": ""}
RANKS = {"cells/shape/rank": "", "cells/outline/rank": ""}
# After a change to the case table, all of its jobs start. The costly ones find their work kept.
IDLE = {
    **dict.fromkeys(["cells/list_cases", "cells/find_copies", "cells/audit"], ""),
    **dict.fromkeys(["cells/shape/check_truth", "cells/outline/check_truth"], ""),
    **dict.fromkeys(["cells/shape/net/score", "cells/shape/lookup/score"], ""),
    **dict.fromkeys(["cells/outline/a/score", "cells/outline/b/score"], "0 cases"),
    "cells/preprocess": "",
    "cells/shape/net/train0": "",
    "cells/shape/net/predict": "0 cases",
    **RANKS,
    **PAGES,
}
NEW_LINE = ("\nimport", "\n# new\nimport")
TRAINED = {"cells/shape/net/train0": "trained", "cells/shape/net/predict": "6 cases"}


def work(project, *arguments):
    """Run, and give each job that started with the costly work that it did."""
    began = time.time_ns()
    time.sleep(0.02)  # file times are coarser than the clock
    project.run(*arguments)

    def new(pattern):
        return [path for path in project.results.glob(pattern) if path.stat().st_mtime_ns > began]

    assert not new("work/*/inputs/*.bin") + new("work/*/sketches/*"), "no image was changed"
    done = {}
    for log in new("logs/**/*.log"):
        text, job = log.read_text(), str(log.relative_to(project.results / "logs").with_suffix(""))
        cases = re.search(r"(\d+) of \d+ cases are to be", text)
        done[job] = f"{cases[1]} cases" if cases else "trained" * ("Training on" in text)
    return done


@pytest.fixture(scope="module")
def project(lab, tmp_path_factory):
    """The finished lab, moved, and with a checkout of its own to edit."""
    folder = tmp_path_factory.mktemp("reruns")
    project = lab.moved_to(folder / "a lab's földer")
    project.checkout = folder / "checkout"
    for name in ("config", "envs", "profiles", "rules", "scripts"):
        shutil.copytree(ROOT / name, project.checkout / name)
    shutil.copy(ROOT / "Snakefile", project.checkout)
    return project


def test_a_move_a_touch_and_a_comment_cause_no_work(project):
    for path in [*project.folder.glob("*.yaml"), *project.folder.glob("data/**/*.*")]:
        path.touch()
    edit(project.folder / "my.yaml", "benchmarks:", "# my run\nbenchmarks:")
    assert work(project) == {}


def test_a_module_of_scoring_reruns_scoring_and_trains_nothing(project):
    edit(project.checkout / "scripts/medpodium/score/classification.py", *NEW_LINE)
    done = work(project)
    assert {job.rpartition("/")[2] for job in done} == {"check_truth", "score", "rank", *PAGES}
    assert (done["cells/outline/a/score"], done["other/t/guess/score"]) == ("6 cases", "")


def test_a_corrected_training_label_retrains_and_scores_no_mask(project):
    table = project.folder / "data/cases.csv"
    edit(table, re.search(r"cell1000.png,\w+,p", table.read_text())[0], "cell1000.png,0,p")
    assert work(project) == IDLE | TRAINED


def test_a_corrected_test_mask_and_label_are_all_that_is_read_again(project):
    masks, table = project.folder / "data/masks", project.folder / "data/cases.csv"
    shutil.copyfile(masks / "cell1001.png", masks / f"{TEST_CASES[0]}.png")
    old = re.search(rf"{TEST_CASES[1]}.png,(\w+),p", table.read_text())
    edit(table, old[0], f"{TEST_CASES[1]}.png,{'target' if old[1] == 'round' else 'round'},p")
    one = dict.fromkeys(["cells/outline/a/score", "cells/outline/b/score"], "1 cases")
    assert work(project) == IDLE | one


@pytest.mark.parametrize("change", ["weights", "setting"])
def test_a_networks_weights_or_setting_rerun_that_method_alone(project, change):
    if change == "weights":
        save_start(project.folder / "data/start.safetensors", seed=1)
    else:
        edit(project.folder / "my.yaml", "epochs: 3", "epochs: 4")
    assert work(project) == TRAINED | {"cells/shape/net/score": "", "cells/shape/rank": ""} | PAGES


@pytest.mark.parametrize("change", ["older", "removed", "added"])
def test_one_prediction_file_is_one_case_of_work(project, change):
    data = project.folder / "data"
    mask = data / "a" / f"{TEST_CASES[2 if change == 'older' else 3]}.bmp"
    if change == "removed":
        mask.unlink()
    else:
        shutil.copyfile(data / "b" / mask.name, mask)
        os.utime(mask, (0, 0))
    done = work(project, "results/cells/outline/leaderboard.csv")
    assert done == {"cells/outline/a/score": "1 cases", "cells/outline/rank": ""}


def test_a_method_is_added_and_another_leaves_every_table_and_page(project):
    edit(
        project.folder / "my.yaml",
        "lookup: {predictions: data/shapes.csv}",
        "new: {baseline: majority}",
    )
    own = {"cells/shape/new/guess": "", "cells/shape/new/score": ""}
    assert work(project) == own | {"cells/shape/rank": ""} | PAGES
    for folder in ("cells", "report"):
        for path in (project.results / folder).rglob("*.[cht]*"):
            assert "lookup" not in path.read_text(), path


def test_a_ranking_setting_and_a_module_of_the_report_rerun_only_those(project):
    edit(project.folder / "my.yaml", "{t: {", "{t: {scheme: rank-then-mean, ")
    assert work(project) == {"other/t/rank": ""} | PAGES
    edit(project.checkout / "scripts/medpodium/report/words.py", *NEW_LINE)
    assert work(project) == PAGES


def test_after_all_that_the_tables_are_those_of_a_clean_run_on_one_core(project, tmp_path):
    clean = inputs_alone(project, tmp_path / "clean")
    clean.run(cores=1)
    assert project.tables() == clean.tables()
    assert project.tables()["provenance.json"].count(b'"digest"') == 3
