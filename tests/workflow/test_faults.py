"""After a kill or a full disk, the next run ends with the tables of a clean one."""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from support.lab import inputs_alone
from support.workflow import Project

pytestmark = pytest.mark.workflow


def files_in(folder):
    return sum(len(names) for _, _, names in os.walk(folder))


def assert_no_half_written_table(project, clean):
    assert project.tables().items() <= clean.items()


def test_a_run_killed_at_a_dozen_points_ends_as_a_clean_one(lab, tmp_path):
    """A point is a count of files, so that the kill falls while a job is writing."""
    project, clean = inputs_alone(lab, tmp_path / "killed"), lab.tables()
    points = sorted(random.Random(8).sample(range(1, files_in(lab.results) - 10), 12))
    for point in points:
        run = project.start()
        deadline, before = time.monotonic() + 200, files_in(project.results)
        while run.poll() is None and files_in(project.results) < max(point, before + 1):
            assert time.monotonic() < deadline
            time.sleep(0.002)
        assert run.poll() is None, run.stdout.read()
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        assert_no_half_written_table(project, clean)
        if point == points[0]:
            assert "--unlock" in project.run(succeeds=False)
        project.run("--unlock")
    project.run()
    assert project.tables() == clean


@contextmanager
def own_mounts():
    """The words that run a command where mounts are the test's own, and a way to see in there."""
    if os.geteuid():
        pytest.skip("mounting needs root")
    holder = subprocess.Popen(
        ["unshare", "--mount", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    holder.stdin.write(b".")
    holder.stdin.flush()
    holder.stdout.read(1)  # by now it has its namespace
    try:
        yield ["nsenter", "--mount", f"--target={holder.pid}", "--wd=."], f"/proc/{holder.pid}/root"
    finally:
        holder.communicate()


def test_a_full_disk_is_named_and_read_only_inputs_are_enough(lab, tmp_path):
    inputs, disk, clean = inputs_alone(lab, tmp_path / "inputs"), tmp_path / "disk", lab.tables()
    disk.mkdir()
    with own_mounts() as (inside, root):

        def mount(*words):
            subprocess.run([*inside, "mount", *words], check=True)

        mount("--bind", "-o", "ro", inputs.folder, inputs.folder)
        mount("-t", "tmpfs", "tmpfs", disk)
        project = Project(disk, before=inside, config=inputs.folder / "my.yaml")
        seen = Project(type(disk)(f"{root}{disk}"))
        used = sum(-(-path.stat().st_size // 4096) for path in lab.results.rglob("*.*"))
        for share in (0.1, 0.35, 0.7):
            mount("-o", f"remount,size={round(used * share) * 4096 + 100_000}", disk)
            assert "No space left on device" in project.run(succeeds=False)
            assert_no_half_written_table(seen, clean)
        mount("-o", "remount,size=200m", disk)
        project.run()
        assert seen.tables() == clean
