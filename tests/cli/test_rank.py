import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import medpodium
from medpodium.cli.main import app
from medpodium.rank.table import SCHEMES

# Means: a 2, b 3. On each case, a is ahead twice and b once.
TABLE = "method,case,value\na,1,2\na,2,2\na,3,2\nb,1,1\nb,2,1\nb,3,7\n"


def rank(folder, text, *arguments):
    (folder / "in.csv").write_text(text, encoding="utf-8")
    command = ["rank", str(folder / "in.csv"), "--out", str(folder / "out"), "--resamples", "100"]
    return CliRunner().invoke(app, [*command, *arguments], catch_exceptions=False)


def board(folder):
    return pd.read_csv(folder / "out/leaderboard.csv", keep_default_na=False).set_index("method")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ([], "b leads with value 3.00, against 2.00 for a."),
        (["--lower-is-better"], "a leads with value 2.00, against 3.00 for b."),
        (["--scheme", "median-then-rank"], "a leads with median value 2.00, against 1.00 for b."),
        (["--scheme", "rank-then-mean"], "a leads with mean rank 1.33, against 1.67 for b."),
    ],
)
def test_the_answer_is_printed_and_written(tmp_path, arguments, sentence):
    result = rank(tmp_path, TABLE, *arguments)
    assert result.exit_code == 0
    assert sentence in result.output
    assert sentence[2:] in (tmp_path / "out/index.html").read_text()
    assert board(tmp_path).index[0] == sentence[0]
    assert len(pd.read_csv(tmp_path / "out/stability.csv")) == 4
    assert len(pd.read_csv(tmp_path / "out/significance.csv")) == 2


def test_a_spreadsheet_s_table_with_a_gap_and_subgroups(tmp_path):
    rows = ["a;01;0,5;x", "a;02.png;1,5;x", "", "b;01;3;x", "b;02;;x"]
    text = "\r\n".join(["\ufeffMy results", "Method;CASE;Value;Site", *rows])
    assert rank(tmp_path, text, "--missing", "-2", "--by", "site").exit_code == 0
    assert board(tmp_path)[["value", "missing"]].to_numpy().tolist() == [[1, 0], [0.5, 1]]
    page = (tmp_path / "out/index.html").read_text()
    assert "A missing value counted as -2" in page
    assert "Ranking by site" in page


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (TABLE + "b,3,8\n", [], "lines 7 and 8"),
        (TABLE.replace("value", "valeu"), [], "Is 'valeu' meant?"),
        (TABLE, ["--scheme", "rank-then-men"], "Did you mean 'rank-then-mean'?"),
        (TABLE, ["--by", "site"], "no column 'site'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, text, arguments, message):
    result = rank(tmp_path, text, *arguments)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_the_input_is_never_replaced(tmp_path):
    source = tmp_path / "leaderboard.csv"
    source.write_text(TABLE)
    assert CliRunner().invoke(app, ["rank", str(source), "--out", str(tmp_path)]).exit_code == 1
    assert source.read_text() == TABLE


def test_names_stay_text_in_every_file_and_form_no_path(tmp_path):
    rows = [
        f"{method},{case},{metric},{value + case},@site"
        for value, method in enumerate(["<b>x</b>", "=1+1", "[red]y"])
        for case in range(3)
        for metric in ("../../up", "note")
    ]
    result = rank(tmp_path, "\n".join(["method,case,metric,value,site", *rows]), "--by", "site")
    assert "[red]y leads" in result.output
    assert list(board(tmp_path).index) == ["[red]y", "'=1+1", "<b>x</b>"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out"]
    for path, content in files(tmp_path / "out").items():
        assert len(path.parts) <= 2
        if path.suffix == ".csv":
            assert not re.search(rb'(^|[,\n])"?[=@]', content), path
        else:
            assert b"<b>" not in content, path


def test_a_rerun_removes_its_own_stale_files_and_no_others(tmp_path):
    rank(tmp_path, TABLE)
    (tmp_path / "out/figures/mine.svg").write_text("mine")
    rank(tmp_path, TABLE.partition("b,")[0])
    left = sorted(path.stem for path in (tmp_path / "out/figures").iterdir())
    assert left == ["boxes_1", "mine", "scores_1"]


def test_another_process_writes_the_same_bytes(tmp_path):
    rank(tmp_path, TABLE)
    environment = {"PYTHONPATH": str(Path(medpodium.__file__).parents[1]), "PYTHONHASHSEED": "7"}
    arguments = ["rank", "in.csv", "--out", "again", "--resamples", "100"]
    command = [sys.executable, "-m", "medpodium.cli.main", *arguments]
    subprocess.run(command, cwd=tmp_path, env=os.environ | environment, check=True)
    assert files(tmp_path / "again") == files(tmp_path / "out")


VALUES = st.sampled_from(["", "0", "1", "1", "-3.5", "1e-14", "1e15", "0.30000000000000004"])


@settings(max_examples=8)
@given(
    st.lists(st.lists(VALUES, min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(SCHEMES),
)
def test_any_small_table_gives_figures_with_finite_coordinates(values, scheme):
    rows = [f"m{i},{case},{each}" for i, own in enumerate(values) for case, each in enumerate(own)]
    with tempfile.TemporaryDirectory() as name:
        result = rank(Path(name), "\n".join(["method,case,value", *rows]), "--scheme", scheme)
        assert result.exit_code == (not any(map(any, values)))
        for path, content in files(Path(name, "out")).items():
            assert not re.search(rb"\b(nan|inf|NaN|None)\b", content), path
            if path.suffix == ".svg":
                assert len(ElementTree.fromstring(content))
