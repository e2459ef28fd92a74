"""The demo on a real Slurm with no network, from a copy that was installed from a git URL."""

import subprocess
import sys

import pytest

from support import slurm
from support.install import install, repository
from support.workflow import Project

pytestmark = pytest.mark.workflow

# Cancels the first job that trains a network, as a cluster does to one that runs out of memory.
CANCEL = """
until job=$(squeue -h -t running -o '%i %k' | awk '/rule_train_wild/ {print $1; exit}'); [ "$job" ]
do sleep 0.5; sinfo || exit; done
scancel --full --signal KILL "$job"
"""


@pytest.fixture(scope="module")
def medpodium(tmp_path_factory):
    folder = tmp_path_factory.mktemp("from_git")
    return install(f"git+file://{repository(folder / 'source')}", folder / "venv")


@pytest.fixture(scope="module")
def cluster(medpodium, tmp_path_factory):
    if not slurm.is_available():
        pytest.skip("needs root, slurm-wlm and munge")
    folder = tmp_path_factory.mktemp("cluster")
    project = Project(folder / "run", installed=medpodium)
    project.folder.mkdir()
    subprocess.run([medpodium, "fetch"], cwd=project.folder, check=True, capture_output=True)
    project.before = [
        *slurm.on_slurm(folder),
        "sh",
        "-c",
        f'({CANCEL}) > /dev/null 2>&1 & exec "$@"',
        "sh",
    ]
    shards = "benchmarks={qata: {shards: 2}}"
    project.run("--config", shards, "--profile", "profiles/slurm", *slurm.IMPATIENT)
    return project, slurm.jobs_run(folder)


def test_the_tables_equal_those_of_a_local_run_without_shards(cluster, demo):
    assert cluster[0].tables() == demo.tables()
    assert len(list(cluster[0].results.glob("work/qata/tasks/*/methods/*/shards/*"))) == 12


def test_small_jobs_stay_local_and_a_lost_one_comes_back_with_more(cluster):
    _, jobs = cluster
    # 17 networks, 11 + 4 jobs of inference, the detector's two, and the one that was lost.
    assert [job["JobState"] == "COMPLETED" for job in jobs].count(True) == len(jobs) - 1 == 34
    asked = [
        (int(job["Tres"].split("mem=")[1].split("M")[0]), int(job["TimeLimit"])) for job in jobs
    ]
    lost = next(
        each for each, job in zip(asked, jobs, strict=True) if job["JobState"] != "COMPLETED"
    )
    assert asked.count((2 * lost[0], 2 * lost[1])) == 1


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_scores_and_ranks(source, medpodium, demo, tmp_path):
    program = medpodium if source == "git" else demo.installed
    teams = demo.results / "work/feta/demo/submissions/segmentation"
    for arguments in (
        [
            "score",
            teams / "careful",
            teams / "careful",
            teams / "hasty",
            "--out",
            "s",
            "--metrics",
            "dice",
        ],
        ["rank", "s/scores.csv", "--out", "results"],
    ):
        subprocess.run([program, *arguments], cwd=tmp_path, check=True, stdout=sys.stderr)
    board = Project(tmp_path).table("leaderboard.csv")
    assert (list(board["method"]), board["dice"][0]) == (["careful", "hasty"], 1)
