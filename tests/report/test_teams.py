import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.config.tasks import Classification
from medpodium.report.teams import file_names, without_paths, write_team_files
from support.ranking import class_tables

NAN = np.nan


def test_a_team_is_told_its_own_totals_and_failures_and_nothing_else(run):
    task = Classification(classes=list("xyz"), rank_by="accuracy", metrics="accuracy")
    said = {"ours": [0, 1, NAN, 2], "rival": [NAN, 0, 0, 0], "=1+1": [NAN] * 4}
    problems = [
        ("ours", "case000002", "unreadable", f"{run.data}/tumour/a b.png: is cut short"),
        ("ours", "stray", "extra", "is not a scored case"),
        ("rival", "case000000", "missing", "the rival's own cause"),
        *(("=1+1", f"case00000{n}", "unreadable", "the zip is empty") for n in range(4)),
    ]
    teams = {"ours": "scored", "rival": "scored", "=1+1": "failed"}
    tables = class_tables([0, 1, 2, 2], said)
    run.add("first", task, tables, problems=problems, teams=teams, unranked=["=1+1"])
    others = class_tables([0, 1], {"rival": [0, 1], "baseline": [0, 0]})
    run.add("second", task, others, teams={"rival": "scored", "ours": "skipped"})
    write_team_files("own", run.describe(), run.results, run.results / "teams")
    failed, ours, _ = (path.read_text() for path in sorted((run.results / "teams").iterdir()))
    assert re.search(r"Accuracy +0\.750", ours)
    assert "unreadable: a b.png: is cut short\n    case000002\n" in ours
    assert re.search(r"stray\s+second\s+-+\s+Skipped", ours)
    assert not re.search(r"rival|baseline|=1\+1|tumour|/|case00000[013]", ours)
    assert re.search(
        r"results of =1\+1.*Failed: .*the zip is empty\s+every case", failed, re.DOTALL
    )
    assert not re.search("Accuracy|case0", failed)


@pytest.mark.parametrize(
    ("cause", "told"),
    [
        ("/home/ann/a lab's földer/COVID/x.png: is empty", "x.png: is empty"),
        ("No such file: '/srv/secret/truth'", "No such file: '…'"),
        ("/srv/a/x.nii.gz differs from /srv/b/y.nii.gz", "x.nii.gz differs from y.nii.gz"),
        ('File "/opt/env/model.py", line 3\n  in f', 'File "model.py", line 3 in f'),
        ("see results/logs/own/run.log (or ~/logs/b.log)", "see run.log (or b.log)"),
        ("/srv/v2.1 data/x.png: no image/png", "x.png: no image/png"),
        ("--input=/tmp/tmp1/in/7.png", "--input=7.png"),
        ("/data/study (2)/rd/7.mp4 hangs", "7.mp4 hangs"),
        (r"C:\Users\ann\x.png", "x.png"),
        ("3/4 of and/or 1 / 2", "3/4 of and/or 1 / 2"),
    ],
)
def test_a_cause_loses_its_folders(cause, told):
    assert without_paths(cause) == told


@given(st.lists(st.text("aA./ =é\n", min_size=1, max_size=3), unique=True))
def test_file_names_are_plain_and_differ_even_without_case(teams):
    names = file_names([*teams, "team_1", "x" * 300])
    assert names["team_1"] == "team_1.txt"
    assert len({name.casefold() for name in names.values()}) == len(names)
    assert all(re.fullmatch(r"[a-zA-Z][\w.-]{0,80}", name, re.ASCII) for name in names.values())


def test_a_model_that_ran_blind_learns_no_name_from_its_masks_file(run):
    problems = [("ours", "case000001", "wrong_grid", "case000001.png is on another grid")]
    task = Classification(classes=["x", "y"], rank_by="accuracy", metrics="accuracy")
    tables = class_tables([0, 1], {"ours": [0, NAN]})
    run.add("first", task, tables, problems=problems, teams={"ours": "scored"})
    run.entries["first"]["entry0"]["blind"] = True
    write_team_files("own", run.describe(), run.results, run.results / "teams")
    assert (
        "the mask is on another grid\n    1 case\n" in (run.results / "teams/ours.txt").read_text()
    )
