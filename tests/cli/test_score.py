import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import medpodium
from medpodium.cli.main import app
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask

SOURCE = {"PYTHONPATH": str(Path(medpodium.__file__).parents[1])}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Two references, of which one lacks label 2, and predictions that are a voxel of 3 mm off."""
    monkeypatch.chdir(tmp_path)
    first = np.zeros((8, 8, 8), np.uint8)
    first[1:5, :4], first[1:5, 4:] = 1, 2
    grid = Grid(first.shape, (3, 1, 1))
    for case, truth in {"007": first, "NA": first % 2}.items():
        write_mask(Path(f"truth/{case}.nii.gz"), truth, grid)
        write_mask(Path(f"unet/fold/mask_{case}.mha"), np.roll(truth, 1, 0), grid)


def score(*arguments):
    return CliRunner().invoke(app, ["score", "--out", "out", "--cores", "1", *arguments])


def scores():
    return pd.read_csv("out/scores.csv", dtype=str, keep_default_na=False)


def test_the_default_table_and_summary():
    result = score("truth", "unet")
    assert result.exit_code == 0
    assert Path("out/scores.csv").read_text().splitlines()[:9] == [
        "method,case,label,metric,value,status,detail",
        "unet,007,1,dice,0.75,ok,",
        "unet,007,1,iou,0.6,ok,",
        "unet,007,1,volume_similarity,1,ok,",
        "unet,007,1,hd95_mm,3,ok,",
        "unet,007,1,betti0,1,ok,",
        "unet,007,1,betti1,0,ok,",
        "unet,007,1,betti2,0,ok,",
        "unet,007,1,euler_difference,0,ok,",
    ]
    assert "unet,2,dice,0.875,2,0,0.75,1" in Path("out/summary.csv").read_text()
    every, present = " ".join(result.stdout.split()).split("where the reference has the label")
    assert " 2 2 0.8750 0.8000 1.0000 1.50 " in every
    assert " 2 1 0.7500 0.6000 1.0000 3.00 " in present


def test_chosen_labels_regions_and_metrics():
    options = "--labels 2 --region whole=1,2 --metrics HD,surface_dice --tolerance 3"
    assert score("truth", "unet", *options.split()).exit_code == 0
    assert scores()[["label", "metric", "value"]][:4].to_numpy().tolist() == [
        ["2", "hd_mm", "3"],
        ["2", "surface_dice", "1"],
        ["whole", "hd_mm", "3"],
        ["whole", "surface_dice", "1"],
    ]


def test_failures_are_reported_and_do_not_fail_the_command():
    Path("bad").mkdir()
    for name in ("007.nii.gz", "stray.png"):
        Path("bad", name).write_text("<html>")
    result = score("truth", "[b]x:smile:=bad", "unet")
    assert result.exit_code == 0
    assert "[b]x:smile:: mean over all cases" in result.stdout
    for words in ("1 missing", "1 unreadable", "007.nii.gz has no valid header", "1 extra file"):
        assert words in result.stdout
    failed = scores().query("method != 'unet'")
    assert len(failed) == 32
    assert set(failed["value"]) == {""}


def test_an_equals_sign_may_be_part_of_a_folders_name():
    shutil.copytree("unet", "lr=0.1")
    assert score("truth", "lr=0.1", "./unet/", "slow=lr=0.1").exit_code == 0
    assert list(scores()["method"].unique()) == ["lr=0.1", "unet", "slow"]


def test_any_number_of_cores_writes_the_same_bytes():
    score("truth", "unet")
    assert score("truth", "unet", "--cores", "2", "--out", "two").exit_code == 0
    for name in ("scores.csv", "summary.csv"):
        assert Path("two", name).read_bytes() == Path("out", name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere unet", "nowhere: cannot be listed"),
        ("truth nowhere", "nowhere: cannot be listed"),
        ("truth all=.", "two files for case '007'"),
        ("truth unet UNET=truth", "Two methods are named"),
        ("truth +1=unet", "would not stay text"),
        ("truth unet --metrics hd59", "no metric 'hd59'"),
        ("truth unet --metrics surface_dice", "needs a tolerance"),
        ("truth unet --labels one", "whole numbers"),
        ("truth unet --labels 0,1", "Labels run from 1"),
        ("truth unet --region 1,2", "a name and labels"),
        ("truth unet --out truth/NA.nii.gz", "cannot be written to"),
    ],
)
def test_a_bad_argument_gets_a_message_and_no_table(arguments, message):
    result = score(*arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert not Path("out").exists()


def test_a_broken_reference_stops_the_command():
    Path("truth/NA.nii.gz").write_bytes(Path("truth/NA.nii.gz").read_bytes()[:-4])
    result = score("truth", "unet")
    assert result.exit_code == 1
    assert "truth/NA.nii.gz: " in result.stderr
    assert not Path("out").exists()


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    assert score("truth", "unet").stderr == ""
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "2/2" in score("truth", "unet").stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "medpodium.cli.main", "--help"]
    result = subprocess.run(command, env=os.environ | SOURCE, capture_output=True, text=True)
    assert "score" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "snakemake", "numba"}
