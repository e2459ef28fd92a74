import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from medpodium.models.outside import process
from medpodium.models.outside.process import Log, Process
from support.outside import is_running

# A child, and a grandchild whose parent is gone, each in a session of its own.
FAMILY = "setsid sleep 60 & echo $! > a; (setsid sleep 60 & echo $! >> a); echo $$ >> a; mv a pids"


def start(line, folder):
    return Process(["bash", "-c", line], folder, os.environ, Log())


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def survivors(folder):
    return list(filter(is_running, (folder / "pids").read_text().split()))


def test_children_end_with_a_program_that_ends_well(tmp_path):
    assert start(FAMILY, tmp_path).finish(20) == ""
    assert survivors(tmp_path) == []


@pytest.mark.slow
def test_a_program_that_ignores_the_first_signal_is_killed(tmp_path):
    running = start(f"trap '' TERM; {FAMILY}; sleep 60", tmp_path)
    wait_for((tmp_path / "pids").exists)
    with pytest.raises(TimeoutError):
        running.finish(0.01)
    assert survivors(tmp_path) == []


def test_nothing_outlives_a_job_that_is_killed(tmp_path):
    program = (
        "import os; from medpodium.models.outside.process import *;"
        f"Process(['bash', '-c', {FAMILY + '; sleep 60'!r}], {str(tmp_path)!r}, os.environ, Log())"
        ".finish(60)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=Path(process.__file__).parents[3]
    ) as job:
        wait_for((tmp_path / "pids").exists)
        assert len(survivors(tmp_path)) == 3
        job.kill()
    wait_for(lambda: not survivors(tmp_path))


def test_endless_output_does_not_fill_the_log(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(process, "_MOST_LOGGED_BYTES", 1000)
    assert (
        start("yes | head -c 5000000; echo last; exit 1", tmp_path).finish(20).endswith("1: last")
    )
    output = capfd.readouterr().out
    assert len(output) < 100_000
    assert output.endswith("further output is left out.\n")
