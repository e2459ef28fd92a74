"""What is known of a method before it runs: its faults, its wiring, and its digest."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.config.command_line import fill_in
from medpodium.config.definition import Definition
from medpodium.config.method import Setting
from medpodium.config.methods import parse_method
from medpodium.io.errors import FileError
from medpodium.io.onnx import read_graph
from medpodium.models.outside.job import Job
from medpodium.models.outside.runners import ClassRunner
from medpodium.workflow.outside import content_digest
from support.outside import THREE, TWO, linear, python_class, save_onnx

STATED = {"mean": 0.5, "std": 0.25, "output": "logits", "channels": "rgb"}
SOFTMAX = [("Softmax", [], {})]


def setting(modality="photo", task=TWO):
    fields = {"title": "t", "cases": "/data/cases.csv", "evaluation": "test_set"}
    return Setting(Definition(**fields, modality=modality, tasks={"t": task}), "t", False)


def faults(method, *where):
    return " ".join(parse_method(method).faults(setting(*where)))


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("class model:\n def load(s, d): pass\n def predict(s, i): pass", ""),
        ("from net import Net as model", ""),
        ("import net\nclass model(net.Base): pass", ""),
        ("class model:\n def load(s, d): pass", "the class 'model' has no 'predict'"),
        ("class Model:\n def load(s, d): model = 1", "has no class 'model', only Model"),
        ("\nclass model(:", "model.py, line 2, is no valid Python"),
    ],
)
def test_faults_of_a_class(tmp_path, source, fault):
    (tmp_path / "team" / "top").mkdir(parents=True)
    (tmp_path / "team" / "top" / "model.py").write_text(source)
    zipped = shutil.make_archive(tmp_path / "team", "zip", tmp_path / "team")
    for path in (zipped, tmp_path / "team"):
        found = faults({"python": str(path)})
        assert fault in found
        assert bool(found) == bool(fault)


def test_a_class_needs_its_file_and_a_folder_apart_from_the_run(tmp_path, monkeypatch):
    (tmp_path / "Model.py").touch()
    assert faults({"python": str(tmp_path)}).endswith("holds no model.py, only Model.py")
    method = python_class(tmp_path, "return 1")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="a folder of its own"):
        parse_method(method).check(setting())


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("A=1 cp {input} ${HOME}/{output}", ""),
        ("cd x && awk '{{print}}' {input} > {output}", ""),
        ("cp {imput} {output}", "unknown placeholder 'imput'. Did you mean 'input'?"),
        ("cat {input}", "has no {output}"),
        ("cp {t2w_image} {output}", "is for raw volumes only"),
        ("tool {output}", "'tool' is not found. Write ./tool."),
        ("./tool {output}", "is not executable"),
        ("./tools {output}", "does not exist. Did you mean"),
    ],
)
def test_faults_of_a_command(tmp_path, command, fault):
    (tmp_path / "tool").touch()
    found = faults({"command": command, "folder": str(tmp_path)})
    assert fault in found
    assert bool(found) == bool(fault)


def test_only_placeholders_are_filled_in():
    line = "x {input} ${input} {{input}} {a,b} {} {1}"
    assert fill_in(line, {"input": "/a.png"}) == "x /a.png ${input} {input} {a,b} {} {1}"


@pytest.mark.parametrize(
    ("shape", "ending", "changes", "fault"),
    [
        ([1, 3, 8, 8], [], {}, ""),
        ([1, 3, 8, 8], SOFTMAX, {"output": None}, ""),
        ([1, 3, 8, 8], SOFTMAX, {}, "ends in Softmax, so it gives probabilities and not logits"),
        ([1, 3, 8, 8], [], {"output": None}, "State 'output'"),
        ([1, 3, 8, 8], [], {"std": None}, "State the 'mean' and 'std'"),
        ([1, 3, 8, 8], [], {"mean": 127.5}, "divide 'mean' and 'std' by 255"),
        ([1, 3, 8, 8], [], {"mean": [0.1, 0.2]}, "as many numbers"),
        ([1, 3, 8, 8], [], {"channels": None}, ""),
        ([1, 3, 8, 8], [], {"channels": "gray"}, "takes 3 channel(s)"),
        ([1, 3, 8, 8], [], {"size": 16}, "takes the size 8 × 8, not 16 × 16"),
        (["n", 3, "h", None], [], {}, "State the 'size'"),
        (["n", 3, "h", None], [], {"resize": False}, ""),
        ([4, 3, 8, 8], [], {}, "takes 4 × 3 × 8 × 8, where a batch of one"),
    ],
)
def test_nothing_is_guessed_of_an_onnx_file(tmp_path, shape, ending, changes, fault):
    method = save_onnx(tmp_path / "net.onnx", shape, linear(np.ones((3, 2))) + ending)
    found = faults(method | STATED | changes)
    assert fault in found
    assert bool(found) == bool(fault)


def test_an_onnx_file_must_suit_the_task(tmp_path):
    method = save_onnx(tmp_path / "net.onnx", [1, 3, 8, 8], linear(np.ones((3, 2)))) | STATED
    assert "gives 2 value(s) for a case, but the task has 3" in faults(method, "photo", THREE)
    assert "State 'input'" in faults(method, "volume")
    assert faults(method | {"channels": None}, "xray") == ""


def test_an_onnx_file_may_state_its_own_settings(tmp_path):
    note = '{"mean": 0.5, "std": 0.2, "size": 32, "output": "logits"}'
    method = save_onnx(tmp_path / "net.onnx", [1, 1, "h", "w"], linear([[1]]), note=note)
    wiring = parse_method(method).wiring("xray", setting().task)
    assert (wiring.size, wiring.mean, wiring.std) == ([32, 32], [0.5], [0.2])
    assert "says that its 'std' is [0.2], not [1.0]" in faults(method | {"std": 1})


@given(data=st.data())
def test_damage_to_an_onnx_file_raises_nothing_else(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged.onnx"
    save_onnx(path, [1, 3, 8, 8], linear(np.ones((3, 2))))
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    assert isinstance(faults({"onnx": str(path)} | STATED), str)
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(FileError, match="cut short"):
        read_graph(path)


def changes_digest(method, edit):
    before = content_digest(parse_method(method))
    edit()
    return content_digest(parse_method(method)) != before


def test_weights_beside_an_onnx_file_count(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apart = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    method = save_onnx(tmp_path / "net.onnx", [1, 3, 8, 8], linear(np.ones((3, 2))), **apart)
    assert changes_digest(method, lambda: Path("w.bin").write_bytes(bytes(24)))
    Path("w.bin").unlink()
    assert "keeps its weights in 'w.bin'" in faults(method | STATED)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        *((name, True) for name in ("run.py", "a b.pt", "nets/x", "tool/y.py", "extra/z")),
        *((name, False) for name in ("out.log", "other", "nets/__pycache__/x", "results/x")),
    ],
)
def test_the_files_that_a_command_names_count(tmp_path, monkeypatch, name, counts):
    monkeypatch.chdir(tmp_path)
    line = "cd .; ./run.py --w='a b.pt' -v $PWD/nets:/n {output} results; py -m tool.y >> out.log"
    method = {"command": line, "folder": str(tmp_path), "files": str(tmp_path / "extra")}
    for folder in ("nets/__pycache__", "tool", "extra", "results"):
        Path(folder).mkdir(parents=True)
    Path(name).write_text("before")
    assert changes_digest(method, lambda: Path(name).write_text("after")) == counts


def test_a_class_is_not_copied_with_a_private_test_set(tmp_path):
    for folder in ("team/private", "links", "scratch"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "team/model.py").touch()
    (tmp_path / "links/test").symlink_to(tmp_path / "team/private")
    job = Job(task=TWO, modality="photo", data=tmp_path / "links", digest="", seed=0, variables={})
    with pytest.raises(FileError, match="a folder of its own"):
        ClassRunner(parse_method({"python": f"{tmp_path}/team"}), job, tmp_path / "scratch")
