from types import SimpleNamespace

import pytest

from medpodium.workflow.gpus import choose_device, take_turns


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


@pytest.mark.parametrize(
    ("local", "given", "limits"),
    [(True, {}, {"gpu": 1}), (True, {"gpu": 3}, {"gpu": 3}), (False, {}, {})],
)
def test_only_local_jobs_take_turns_and_only_by_default(local, given, limits):
    workflow = SimpleNamespace(is_main_process=True, local_exec=local, global_resources=given)
    workflow.register_resource = given.__setitem__
    take_turns(workflow)
    assert given == limits
