from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from medpodium.cli.main import app
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask

DEFINITION = """title: t
cases: cases.csv
modality: photo
tasks: {t: {kind: classification, classes: [a, b]}}"""

SWEEP = {"baseline": "small_cnn", "seeds": list(range(100))}

CASES = """case,label,split,image,Site,patient
1,a,train,1.png,x,p1
2,a,test,2.png,x,p2
3,b,test,3.png,y,P2
4,b,test,4.png,y,p3
5,b,test,5.png,y,p4"""


@pytest.fixture(autouse=True)
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.yaml").write_text(DEFINITION)
    Path("cases.csv").write_text(CASES)
    for case in "1234":
        Path(f"{case}.png").write_text(case)
    Path("teams/code").mkdir(parents=True)
    Path("teams/code/model.py").write_text("class Model: pass")
    Path("teams/good.csv").write_text("case,label\n2,a\n3,a\n4,b")
    Path("teams/\x1b[2Jpoor.csv").write_text("case,label\n1,a\n2,c\n3,b")
    Path("teams/logits.csv").write_text("case,probability\n2,-3\n3,4\n4,2")


def check(task, *options):
    Path("my.yaml").write_text(
        f"benchmarks: {{own: {{definition: own.yaml, subgroups: site, tasks: {{t: {task}}}}}}}"
    )
    return CliRunner().invoke(app, ["check", "my.yaml", *options])


def test_each_teams_faults_are_listed_and_nothing_is_written_but_digests():
    done = check("{submissions: teams}")
    assert done.exit_code == 0
    assert done.output.splitlines() == [
        "own / t: 3 cases, of 2 patients. Left out, as a file is missing: 5",
        r"  \x1b[2Jpoor: 1 of 3 cases are usable",
        "    1 missing",
        "      4: there is no prediction",
        "    1 unreadable",
        "      2: 'c' under 'label' is not a class or a probability",
        "    1 extra, and ignored",
        "      1: is not a scored case",
        "  code: model.py has no class 'model', only Model",
        "  good: 3 of 3 cases are usable",
        "  logits: 0 of 3 cases are usable",
        "    3 unreadable",
        "      2, 3, 4: logits.csv 'probability' runs from -3 to 4, like logits. "
        "Give probabilities, from 0 to 1.",
        "The config is sound. 3 of 4 submissions have faults; a run would go on.",
    ]
    assert not Path("results").exists()
    assert check("{submissions: teams}", "--strict").exit_code == 1


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("{methods: {m: {predictions: teams/logits.csv}}}", "A run would stop at m."),
        (f"{{methods: {{m: {SWEEP}, n: {SWEEP}, o: {{baseline: majority}}}}}}", "has 201 methods"),
        ("{methods: {m: {command: ''}}}", "methods.m.command: "),
        ("{methods: {m: {predictions: teams/god.csv}}}", "Did you mean"),
    ],
)
def test_what_would_stop_a_run_fails_the_check(task, message):
    done = check(task)
    assert (done.exit_code, message in done.output) == (1, True)


@pytest.mark.parametrize("target", ["nowhere", "odd.csv", "x" * 300])
def test_a_link_that_leads_nowhere_fails_its_team_alone(target):
    Path("teams/odd.csv").symlink_to(target)
    done = check("{submissions: teams}")
    assert (done.exit_code, "odd: 0 of 3 cases are usable" in done.output) == (0, True)


def test_a_network_with_no_image_fails_the_check():
    for image in Path().glob("*.png"):
        image.unlink()
    done = check("{methods: {m: {baseline: small_cnn}}}")
    assert (done.exit_code, "'m' needs images, and there is none" in done.output) == (1, True)


def test_volumes_are_held_to_their_references_grid_and_a_broken_reference_is_named():
    Path("own.yaml").write_text(
        "{title: t, cases: cases.csv, modality: volume,"
        " tasks: {t: {kind: segmentation, truth: mask, labels: {1: x}}}}"
    )
    rows = [f"{case},{case}.nii,test,x" for case in "abc"]
    Path("cases.csv").write_text("\n".join(["case,mask,split,site", *rows]))
    ones, grid = np.ones((4, 4, 4), np.uint8), Grid((4, 4, 4), (1.0, 1.0, 1.0))
    for name in ("a", "b", "c", "m/a"):
        write_mask(Path(f"{name}.nii"), ones, grid)
    write_mask(Path("m/b.nii"), ones, Grid(grid.shape, (2.0, 1.0, 1.0)))
    write_mask(Path("m/c.nii"), 2 * ones, grid)
    lines = check("{methods: {m: {predictions: m}}}").output.splitlines()
    assert lines[1:3] == ["  m: 1 of 3 cases are usable", "    1 unreadable"]
    assert lines[4] == "    1 on the wrong grid"
    write_mask(Path("a.nii"), 2 * ones, grid)
    done = check("{methods: {m: {predictions: m}}}")
    assert (done.exit_code, "a.nii: holds labels that" in done.output) == (1, True)
