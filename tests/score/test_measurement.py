import math

import pandas as pd
import pytest

from medpodium.io.errors import FileError
from medpodium.score.measurement import score_measurements

TRUTH = pd.DataFrame({"LCC": [40, 50, 20], "HV": [10, math.nan, 8]}, ["sub-1", "sub-2", "sub-3"])


def errors(tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    scores = score_measurements(tmp_path / "p.csv", TRUTH)[0].query("metric == 'error_percent'")
    return [
        (row.case, row.label, row.value if row.status == "ok" else row.status)
        for row in scores.itertuples()
    ]


def test_errors_in_percent_of_the_measured_lengths_only(tmp_path):
    assert errors(tmp_path, "\thv\tLCC\nsub-3\t-1\t\nsub-2\t99\t45\nsub-1\t12,5\t40\n") == [
        ("sub-1", "LCC", 0),
        ("sub-1", "HV", 25),
        ("sub-2", "LCC", 10),
        ("sub-3", "LCC", "missing"),
        ("sub-3", "HV", "unreadable"),
    ]


def test_an_absent_column_or_row_is_missing(tmp_path):
    assert [each[2] for each in errors(tmp_path, "case,LCC\nsub-1,30\n")] == [25] + ["missing"] * 4


def test_a_table_of_something_else_is_named(tmp_path):
    with pytest.raises(FileError, match="none of the columns LCC, HV"):
        errors(tmp_path, "case,probability\nsub-1,1\n")


def test_row_numbers_are_not_taken_for_cases(tmp_path):
    with pytest.raises(FileError, match="only numbers the rows"):
        errors(tmp_path, ",id,LCC\n0,sub-1,40\n1,sub-2,50\n")
