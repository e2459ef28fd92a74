import subprocess
from types import SimpleNamespace

import pytest

from medpodium.workflow.gpus import choose_device, local_gpu
from support.workflow import BIN

# A job fails if it finds the other one at work.
TWO_JOBS = """
from medpodium.workflow import gpus

gpus.take_turns(workflow)

rule job:
    output: touch("{name}.done")
    resources: gpu=1, local_gpu=gpus.local_gpu(workflow, "cuda")
    shell: "mkdir busy; sleep 1; rmdir busy"
"""


@pytest.fixture
def smi(tmp_path, monkeypatch):
    """The path of the only `nvidia-smi`, which lists one GPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    path = tmp_path / "nvidia-smi"
    path.write_text("#!/bin/sh\necho 'GPU 0: Made up (UUID: GPU-0)'\n")
    path.chmod(0o755)
    return path


def test_auto_needs_a_gpu_that_works_and_is_not_hidden(smi, monkeypatch):
    assert (choose_device("auto", True), choose_device("cpu", True)) == ("cuda", "cpu")
    with monkeypatch.context() as hidden:
        hidden.setenv("CUDA_VISIBLE_DEVICES", "")
        assert choose_device("auto", True) == "cpu"
    smi.write_text("#!/bin/sh\necho 'NVIDIA-SMI has failed'; exit 9\n")
    assert (choose_device("auto", True), choose_device("cuda", True)) == ("cpu", "cuda")


def test_a_node_with_a_gpu_follows_a_planner_without(smi):
    away = smi.rename(smi.with_name("away"))
    assert choose_device("auto", True) == "cpu"
    away.rename(smi)
    assert choose_device("auto", False) == "cpu"


@pytest.mark.workflow
@pytest.mark.parametrize(("options", "meet"), [([], False), (["--resources", "gpu=2"], True)])
def test_local_jobs_take_turns_unless_told_otherwise(tmp_path, options, meet):
    (tmp_path / "Snakefile").write_text(TWO_JOBS)
    command = [BIN / "snakemake", "a.done", "b.done", "--cores=2", "--scheduler=greedy", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ("File exists" in done.stderr, done.returncode != 0) == (meet, meet), done.stderr


def test_a_clusters_jobs_take_no_turns():
    workflow = SimpleNamespace(local_exec=True)  # as it reads while the Snakefile is parsed
    claim = local_gpu(workflow, "cuda")
    workflow.local_exec = False
    assert claim(None) == 0
