"""A real Slurm of one node, on loopback: `python slurm.py FOLDER COMMAND...`, as root.

`on_slurm` starts this file in namespaces of its own, which have no network and leave the machine's
/etc alone. The command's exit code is this program's, and FOLDER/jobs.txt lists what Slurm ran.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

CPUS, MEMORY_MB = 2, 20_000
# With no accounting database, sacct would never report a job's end.
IMPATIENT = [
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


def is_available():
    return os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"]))


def on_slurm(folder):
    """The words that go before a command to run it on the cluster's login node."""
    return ["unshare", "--net", "--mount", sys.executable, __file__, folder]


def jobs_run(folder):
    """Each job that ended, as Slurm's own record has it."""
    lines = (folder / "jobs.txt").read_text().splitlines()
    return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]


def _configure(folder):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": "socket=/etc/slurm/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
        "JobCompType": "jobcomp/filetxt",
        "JobCompLoc": folder / "jobs.txt",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs={CPUS} RealMemory={MEMORY_MB}",
        "PartitionName": f"all Nodes={host} Default=YES State=UP",
    }
    Path("/etc/slurm/slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))


def _wait_until(*command, says=""):
    for _ in range(200):
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode == 0 and says in done.stdout:
            return
        time.sleep(0.1)
    sys.exit(f"{command[0]} never answered: {done.stdout}{done.stderr}")


def main(folder, command):
    folder.mkdir(parents=True, exist_ok=True)
    for step in (
        "ip link set lo up",
        "ip address add 127.0.0.2/8 dev lo",  # Slurm resolves no name without a second address
        "mount -t tmpfs tmpfs /etc/slurm",
        "mungekey --create --keyfile /etc/slurm/munge.key",
    ):
        subprocess.run(step.split(), check=True)
    _configure(folder)
    daemons = []

    def start(*words):
        with (folder / f"{words[0]}.log").open("w") as log:
            daemons.append(subprocess.Popen(words, stdout=log, stderr=log))

    try:
        files = [f"--{name}-file=/etc/slurm/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", "--socket=/etc/slurm/munge.socket", *files)
        _wait_until("munge", "--no-input", "--socket=/etc/slurm/munge.socket")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait_until("sinfo", "--noheader", "--format=%t", says="idle")
        return subprocess.run(command).returncode
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
