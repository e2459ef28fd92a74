"""After `medpodium fetch`, a run with pretrained weights and shards needs no network."""

import hashlib
import json
import os
import subprocess

import pytest

from medpodium.phantoms.cells import KINDS, draw_cells
from support.workflow import BIN, Project, outside_environment

pytestmark = pytest.mark.workflow

DEFINITION = f"""
title: Cells
cases: data/cases.csv
modality: photo
input_size: 32
evaluation: holdout
tasks: {{shape: {{kind: classification, truth: shape, classes: [{", ".join(KINDS)}]}}}}
"""
COUNTED = "echo >> calls; printf 'label\\nround\\n' > {output}"


def test_a_fetched_run_ends_without_a_network_and_shards_share_the_cases(tmp_path, monkeypatch):
    if os.geteuid():
        pytest.skip("cutting the network off needs root")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    draw_cells(tmp_path / "data", patients=15, seed=1)
    (tmp_path / "cells.yaml").write_text(DEFINITION)
    tasks = {"shape": {"methods": {"probe": {"baseline": "resnet18", "frozen": True, "epochs": 2}}}}
    project = Project(tmp_path).configure({"cells": {"definition": "cells.yaml", "tasks": tasks}})
    fetch = [BIN / "medpodium", "fetch", "--configfile", "my.yaml"]
    subprocess.run(fetch, cwd=tmp_path, env=outside_environment(), check=True)
    assert not (project.results / "cells").exists()

    project.before = ["unshare", "--net"]
    project.run()
    (weights,) = (tmp_path / "hub").glob("models--timm--resnet18*/snapshots/*/model.safetensors")
    recorded = json.loads((project.results / "provenance.json").read_text())
    assert hashlib.sha256(weights.read_bytes()).hexdigest()[:24] in recorded["weights"].values()
    assert recorded["packages"]["torch"]["timm"].startswith("1.0.27 ")

    tasks["shape"]["methods"] = {"tool": {"command": COUNTED, "trained_on": "other_data"}}
    project.configure({"cells": {"definition": "cells.yaml", "shards": 2, "tasks": tasks}})
    project.run("results/cells/shape/leaderboard.csv")
    scored = project.table("cells/shape/scores.csv").dropna(subset="value")["case"].nunique()
    assert (tmp_path / "calls").read_text().count("\n") == scored == 9
    log = (project.results / "logs/cells/shape/tool/command.log").read_text()
    assert "9 of 9 answers are kept" in log
