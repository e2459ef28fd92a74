"""The manual's four walk-throughs, each followed as it is written."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.walkthrough import follow

pytestmark = pytest.mark.workflow
FAILED = ["bad_upload", "misnamed", "resized"]


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return follow("organiser.md", tmp_path_factory.mktemp("organiser"))


def dice_of(folder, team):
    """Each private case's Dice, worked out here. A mask that does not open counts as 0."""
    for truth in sorted((folder / "private/masks").iterdir()):
        try:
            mask = np.asarray(Image.open(folder / "teams" / team / "outline" / truth.name)) > 0
        except OSError:
            yield 0
        else:
            true = np.asarray(Image.open(truth)) > 0
            yield 2 * (mask & true).sum() / (mask.sum() + true.sum())


def test_twenty_teams_are_all_ranked_or_reported_and_no_broken_one_gains(challenge):
    entries = {path.name.partition(".")[0] for path in (challenge.folder / "teams").iterdir()}
    board = challenge.table("cells/outline/leaderboard.csv").set_index("method")
    assert (len(entries), entries - set(board.index)) == (20, {"team14"})
    assert sorted(board.index[board["rank"].isna()]) == FAILED
    assert board["missing"][board["missing"] > 0].drop("fragile").to_dict() == {
        "cut_short": 6,
        "incomplete": 12,
        **dict.fromkeys(FAILED, 36),
    }
    assert 0 < board.loc["fragile", "missing"] < 36
    assert board.loc["team01", "rank"] == 1  # whose masks the broken teams started from
    for team in ("team01", "team13", "cut_short", "incomplete"):
        expected = np.mean(list(dice_of(challenge.folder, team)))
        assert board.loc[team, "dice"] == pytest.approx(expected)
    assert len(list(challenge.results.glob("cells/teams/*.txt"))) == 20
    assert "cell2003" in (challenge.results / "cells/teams/incomplete.txt").read_text()
    note = (challenge.results / "cells/teams/fragile.txt").read_text()
    assert ("out of memory" in note, "cell2" in note) == (True, False)


def test_teams_that_skip_a_task_are_left_off_it_and_a_baseline_takes_no_rank(challenge):
    board = challenge.table("cells/shape/leaderboard.csv").set_index("method")
    assert sorted(board.index[board["rank"].notna()]) == ["team01", "team02", "team14"]
    assert sorted(board.index[board["rank"].isna()]) == ["bad_upload", "majority"]


def test_a_team_that_sends_new_files_is_the_only_one_scored_again(challenge):
    assert challenge.planned() == {}
    shutil.copytree(challenge.folder / "teams/team02/outline", challenge.folder / "teams/{a} b;")
    planned = challenge.planned()
    assert (planned["score"], planned["rank"]) == (1, 2)


def test_the_lab_learns_three_classes(tmp_path):
    lab = follow("lab.md", tmp_path)
    board = lab.table("cells/shape/leaderboard.csv").set_index("method")["balanced_accuracy"]
    assert board["majority"] < 0.45
    assert board.drop("majority").min() > 0.6
    folds = lab.table("cells/cases.csv").set_index("case")["fold"]
    patients = pd.read_csv(tmp_path / "cells/cases.csv", index_col="case")["patient"]
    assert folds.groupby(patients).nunique().max() == 1


def test_the_researchers_seeds_are_one_row(tmp_path):
    run = follow("researcher.md", tmp_path)
    board = run.table("qata/segmentation/leaderboard.csv").set_index("method")
    assert board["runs"].to_dict() == {"new": 2, "unet": 1}
    counts = run.table("qata/segmentation/scores.csv").query("method == 'new'")
    counts = counts.pivot_table(index="run", columns="metric", values="value", aggfunc="sum")
    f1 = 2 * counts["tp"] / (2 * counts["tp"] + counts["fp"] + counts["fn"])
    assert list(board.loc["new", ["f1", "f1_sd"]]) == pytest.approx([f1.mean(), f1.std()])
    assert f1.nunique() == 2
    assert f1.min() > 0.4


def test_the_reviewer_sees_the_leak_and_the_board_without_it(tmp_path):
    run = follow("reviewer.md", tmp_path)
    assert list(run.table("erdes/audit.csv").query("severity == 'error'")["check"]) == [
        "near_duplicate"
    ]
    assert "without the leaked" in (run.results / "report/index.html").read_text().lower()
