import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from medpodium.config.methods import Predictions
from medpodium.config.resolve import load_config
from medpodium.io.errors import InputError
from medpodium.workflow.plan import plan_run
from support.outside import linear, save_onnx
from support.workflow import ROOT

SHARED = {"path": "teams", "trained_on": "other_data"}


def plan(folder, files, tasks, benchmark="feta", **source):
    """`files` are made empty. A name with `.zip/` in it goes into that archive."""
    for name in files:
        archive, _, inner = name.partition(".zip/")
        path = folder / "teams" / (f"{archive}.zip" if inner else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if inner:
            with zipfile.ZipFile(path, "a") as zipped:
                zipped.writestr(inner, "")
        else:
            path.touch()
    config = {"benchmarks": {benchmark: (source or {"data": "demo"}) | {"tasks": tasks}}}
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    return plan_run(load_config([folder / "my.yaml"], ROOT / "config/benchmarks"))[benchmark]


def paths(plan, task, folder):
    return {
        name: str(
            Path(getattr(method, key)[0] if key == "predictions" else getattr(method, key))
        ).removeprefix(f"{folder}/teams/")
        for name, method in plan.benchmark.methods[task].items()
        for key in ("predictions", "python", "onnx")
        if hasattr(method, key)
    }


def test_a_team_enters_the_tasks_that_it_has_files_for(tmp_path):
    files = [
        "both/sub-001/anat/sub-001_rec-mial_T2w_dseg.nii.gz",
        "both/sub-001/anat/sub-001_rec-mial_T2w_biom.csv",
        "masks.zip/sub-001_dseg.nii.gz",
        "marks/sub-001_meas.nii.gz",
        "table.csv",
        "junk.rar",
        "table.pdf",
        "README.md",
        ".DS_Store",
    ]
    tasks = {task: {"submissions": SHARED} for task in ("segmentation", "biometry")}
    entrants = plan(tmp_path, files, tasks).benchmark.entrants
    assert entrants["segmentation"][1:] == (["both", "junk", "masks"], ["marks", "table"])
    assert entrants["biometry"][1:] == (["both", "junk", "marks", "table"], ["masks"])


def test_a_part_named_after_a_task_serves_that_task_alone(tmp_path):
    files = [
        "a/Hypertension.csv",
        "a/retinopathy.csv",
        "b.zip/b/retinopathy/answers.csv",
        "c/hypertension/model.py",
        "c/hypertension/labels.csv",
        "d.v2.onnx",
    ]
    tasks = {task: {"submissions": SHARED} for task in ("hypertension", "retinopathy")}
    made = plan(tmp_path, files, tasks, "hrdc")
    assert paths(made, "hypertension", tmp_path) == {
        "a": "a/Hypertension.csv",
        "c": "c/hypertension",
        "d.v2": "d.v2.onnx",
    }
    assert paths(made, "retinopathy", tmp_path) == {
        "a": "a/retinopathy.csv",
        "b": "b.zip/b/retinopathy",
        "d.v2": "d.v2.onnx",
    }


def test_any_name_gets_a_folder_of_its_own_inside_the_results(tmp_path):
    names = ["=1+1", "a; b", "{x}", "Ab", "aB", "plain", "x@0", "(((", ")))"]
    made = plan(tmp_path, [f"{name}.csv" for name in names], {"biometry": {"submissions": SHARED}})
    entries = made.entries["biometry"]
    assert sorted(entry.name for entry in entries.values()) == sorted(["team =1+1", *names[1:]])
    assert len({key.casefold() for key in entries}) == len(names)
    assert all(key.replace("@", "").isalnum() for key in entries)


def test_baselines_beside_teams_are_ranked_only_if_the_config_says_so(tmp_path):
    methods = {
        "line": {"baseline": "line"},
        "mean": {"baseline": "mean", "ranked": True},
        "all": {"ensemble": "mean", "from": ["a", "b"]},
    }
    tasks = {"biometry": {"submissions": SHARED, "methods": methods}}
    made = plan(tmp_path, ["a.csv", "b.csv"], tasks)
    assert made.ranking("biometry")["unranked"] == ["all", "line"]
    assert isinstance(made.benchmark.methods["biometry"]["a"], Predictions)


@pytest.mark.parametrize(
    ("files", "task", "message"),
    [
        (["a.csv", "a.zip/a.csv"], {"submissions": SHARED}, "one team twice, as a.csv and a.zip"),
        (["a.csv"], {"submissions": "teams"}, "State 'trained_on'"),
        (["a.csv"], {"submissions": SHARED | {"trained": 1}}, "Did you mean 'trained_on'"),
        ([".DS_Store"], {"submissions": SHARED}, "holds no team"),
        (
            ["a.csv"],
            {"submissions": SHARED, "methods": {"a": {"baseline": "mean"}}},
            "a team is called 'a'",
        ),
    ],
)
def test_the_organisers_own_mistakes_are_named(tmp_path, files, task, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, files, {"biometry": task})


def test_a_method_drawn_from_one_that_saw_the_cases_is_not_ranked(tmp_path):
    tasks = {
        "segmentation": {"methods": {"a": {"predictions": "teams", "trained_on": "these_cases"}}},
        "biometry": {
            "methods": {
                "fit": {"baseline": "regression", "from": "segmentation/a"},
                "line": {"baseline": "line"},
                "both": {"ensemble": "mean", "from": ["fit", "line"], "ranked": True},
            }
        },
    }
    assert plan(tmp_path, ["a.png"], tasks).ranking("biometry")["unranked"] == ["both", "fit"]


def test_a_baseline_on_masks_has_a_run_for_each_seed_and_an_ensemble_has_one(tmp_path):
    segmenters = {
        "net": {"baseline": "small_unet", "seeds": [4, 7]},
        "vote": {"ensemble": "vote", "from": "net"},
    }
    fit = {"fit": {"baseline": "regression", "from": "segmentation/net"}}
    made = plan(
        tmp_path, [], {"segmentation": {"methods": segmenters}, "biometry": {"methods": fit}}
    )
    assert list(made.entries["biometry"]) == ["fit@4", "fit@7"]
    assert made.sources("biometry", "fit@7") == [("segmentation", "net@7")]
    assert [key for _, key in made.sources("segmentation", "vote")] == ["net@4", "net@7"]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"ensemble": "mean", "from": ["lin"]}, "unknown method 'lin'. Did you mean 'line'"),
        ({"ensemble": "mean", "from": ["line", "x"]}, "leads in a circle"),
        ({"ensemble": "vote", "from": ["line"]}, "cannot be voted on"),
        ({"ensemble": "mean"}, "the key 'from' is missing"),
        ({"baseline": "regression", "from": "line"}, "one method of a segmentation task"),
        ({"baseline": "regression", "from": "segmentation/a"}, "unknown task 'segmentation'"),
    ],
)
def test_a_wrong_source_is_named(tmp_path, method, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, [], {"biometry": {"methods": {"line": {"baseline": "line"}, "x": method}}})


BOTH = {task: {"submissions": SHARED} for task in ("hypertension", "retinopathy")}


@pytest.mark.parametrize(
    ("files", "hypertension", "retinopathy"),
    [
        (["a/retinopathy/retinopathy.csv"], None, "a/retinopathy"),
        (["a/retinopathy.csv", "a/code/retinopathy/train.py"], None, "a/retinopathy.csv"),
        (["a/answers.csv", "a/code/retinopathy/train.py"], "a", "a"),
        (["a/answers.csv", "a/retinopathy.csv"], "a/answers.csv", "a/retinopathy.csv"),
        (["a/x/y/model.py", "a/retinopathy/model.py"], "a/x/y", "a/retinopathy"),
        (["a/final.zip/answers.csv", "a/paper.pdf"], "a/final.zip", "a/final.zip"),
        (["a/retinopathy.zip/answers.csv"], None, "a/retinopathy.zip"),
        (["a/final.zip/retinopathy.csv"], None, "a/final.zip/retinopathy.csv"),
        (["a/net.onnx", "a/model.py"], "a/net.onnx", "a/net.onnx"),
    ],
)
def test_a_task_reads_its_own_files_and_no_others(tmp_path, files, hypertension, retinopathy):
    made = plan(tmp_path, [*files, "b.csv"], BOTH, "hrdc")
    assert [paths(made, task, tmp_path).get("a") for task in BOTH] == [hypertension, retinopathy]


def test_a_stray_picture_does_not_enter_another_tasks_masks(tmp_path):
    outline = {"kind": "segmentation", "labels": {1: "x"}}
    own = {"title": "t", "cases": "cases.csv", "modality": "photo"}
    (tmp_path / "own.yaml").write_text(
        yaml.dump(own | {"tasks": {"cup": outline, "disc": outline}})
    )
    (tmp_path / "cases.csv").write_text("case,mask\n1,1.png")
    files = ["a/cup/1.png", "a/logo.png", "b/cup/1.png", "b/rest/1.png"]
    made = plan(tmp_path, files, {"disc": {"submissions": SHARED}}, "own", definition="own.yaml")
    assert paths(made, "disc", tmp_path) == {"b": "b/rest"}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    ("source", "runs"),
    [
        ("class model:\n def load(s, d): pass\n def predict(s, i): pass", True),
        ("from net import Net as model", True),
        ("class Net: pass\nmodel = Net()", False),
        ("from layers import *", False),
    ],
)
def test_beside_predictions_only_hrdcs_class_is_run(tmp_path, packing, source, runs):
    (team := tmp_path / ("unpacked" if packing else "teams/a")).mkdir(parents=True)
    (team / "model.py").write_text(source)
    (team / "answers.csv").touch()
    if packing:
        shutil.make_archive(tmp_path / "teams/a", packing, team)
    method = plan(tmp_path, [], BOTH, "hrdc").benchmark.methods["retinopathy"]["a"]
    assert isinstance(method, Predictions) != runs


def test_the_weights_beside_an_onnx_file_are_no_team(tmp_path):
    (tmp_path / "teams").mkdir()
    apart = {"save_as_external_data": True, "location": "a.onnx_data", "size_threshold": 0}
    save_onnx(tmp_path / "teams/a.onnx", [1, 3, 8, 8], linear(np.ones((3, 2))), **apart)
    assert paths(plan(tmp_path, [], BOTH, "hrdc"), "retinopathy", tmp_path) == {"a": "a.onnx"}


def test_a_shared_command_is_given_every_entry_whatever_its_name_and_files(tmp_path):
    shared = SHARED | {"command": "printf %s {team} # {output}"}
    name = os.fsdecode(b"caf\xe9's")
    made = plan(
        tmp_path, [f"{name}/run", f"{name}/logo.png"], {"biometry": {"submissions": shared}}
    )
    (method,) = made.benchmark.methods["biometry"].values()
    said = subprocess.check_output(["bash", "-c", method.line])
    assert said == os.fsencode(tmp_path / "teams" / name)


def test_what_draws_on_a_team_may_fail_as_the_team_may(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods = {
        "line": {"baseline": "line"},
        "own": {"ensemble": "mean", "from": ["line"]},
        "both": {"ensemble": "mean", "from": ["a", "line"]},
        "again": {"ensemble": "mean", "from": ["both"]},
    }
    made = plan(tmp_path, ["a.csv"], {"biometry": {"submissions": SHARED, "methods": methods}})
    may_fail = [name for name in methods if made.submission("biometry", name)["team"]]
    assert may_fail == ["both", "again"]


def test_one_model_is_never_ranked_as_out_of_fold(tmp_path):
    tasks = {"biometry": {"submissions": SHARED | {"trained_on": "other_folds"}}}
    assert plan(tmp_path, ["a.csv", "b/model.py"], tasks).ranking("biometry")["unranked"] == ["b"]
    methods = {"own": {"python": "teams/b", "trained_on": "other_folds"}}
    with pytest.raises(InputError, match="one model answers for every fold"):
        plan(tmp_path, [], {"biometry": {"methods": methods}})
