"""The demo, as `snakemake --cores 2` runs it."""

import pytest

pytestmark = pytest.mark.workflow

CLASSES = ["accuracy", "precision", "sensitivity", "specificity", "f1"]
TASKS = {
    "erdes/normal_vs_rd": CLASSES,
    "erdes/non_rd_vs_rd": CLASSES,
    "erdes/macula_detached_vs_intact": CLASSES,
    "erdes/pvd_vs_rd": CLASSES,
    "erdes/normal_vs_pvd": CLASSES,
    "qata/segmentation": [*CLASSES, "f2", "dice"],
    "qata/detection": [*CLASSES, "f2"],
    "hrdc/hypertension": ["score", "kappa", "f1", "specificity"],
    "hrdc/retinopathy": ["score", "kappa", "f1", "specificity"],
    "feta/segmentation": ["dice", "hd95_mm", "volume_similarity", "euler_difference"],
    "feta/biometry": ["error_percent", "r2"],
}


@pytest.mark.parametrize(("task", "metrics"), TASKS.items())
def test_every_task_has_its_metrics_with_intervals(demo, task, metrics):
    board = demo.table(f"{task}/leaderboard.csv")
    assert board["rank"].is_monotonic_increasing
    assert board["note"].str.contains("made up").all()
    for metric in metrics:
        assert (board[f"{metric}_low"] <= board[f"{metric}_high"]).all()
        assert board[metric].notna().all()


@pytest.mark.parametrize(
    "task", [task for task in TASKS if "segm" not in task and "bio" not in task]
)
def test_the_classifier_learns_the_phantoms(demo, task):
    board = demo.table(f"{task}/leaderboard.csv").set_index("method")
    assert board.at["small_cnn", "auroc"] > 0.85


def test_the_other_networks_learn_the_phantoms(demo):
    def value(task, method, metric):
        return demo.table(f"{task}/leaderboard.csv").set_index("method").at[method, metric]

    assert value("qata/segmentation", "small_unet", "f1") > 0.7
    assert value("feta/segmentation", "small_unet", "dice") > 0.5
    assert value("feta/biometry", "small_cnn", "r2") > 0.5


def test_the_planted_leak_is_the_only_error_and_stays_out_of_training(demo):
    leak = demo.table("erdes/audit.csv").query("severity == 'error'").squeeze()
    assert (leak["check"], leak["task"]) == ("near_duplicate", "normal_vs_rd")
    cases = demo.table("erdes/cases.csv").query("task == 'normal_vs_rd'").set_index("case")
    pair = cases.loc[[leak["case"], leak["other_case"]]]
    assert pair[["split", "used"]].to_numpy().tolist() == [["train", False], ["test", True]]
    seen = demo.table("work/erdes/tasks/normal_vs_rd/methods/small_cnn/fold0.csv")
    assert set(seen["case"]) == set(cases.index[cases["split"] != "test"]) - {leak["case"]}
    for benchmark in ("qata", "hrdc", "feta"):
        assert "error" not in set(demo.table(f"{benchmark}/audit.csv")["severity"])


def test_the_broken_submission_is_ranked_and_explained(demo):
    board = demo.table("feta/segmentation/leaderboard.csv").set_index("method")
    assert board.at["team_broken", "missing"] == board["missing"].sum() == 2
    assert board.at["team_broken", "rank"] > board.at["team_careful", "rank"]
    problems = demo.table("feta/segmentation/problems.csv")
    assert list(problems["status"]) == ["missing", "unreadable"]
    assert (
        "worst outcome: team_broken (2 cases)." in (demo.results / "report/index.html").read_text()
    )


def test_a_benchmarks_tasks_share_their_folds(demo):
    for benchmark in ("qata", "hrdc", "feta"):
        cases = demo.table(f"{benchmark}/cases.csv")
        assert cases["case"].duplicated().any()
        assert (cases.groupby("group")["fold"].nunique() == 1).all()


def test_a_second_run_does_nothing(demo):
    assert "Nothing to be done" in demo.run()
