import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medpodium.io.errors import FileError
from medpodium.io.tables import (
    load_table,
    one_row_each,
    parse_numbers,
    read_table,
    require_numbers,
    write_table,
)

IDS = ["0506", "0000e315", "NA"]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "case,value\n0506,0.5\n0000e315,1.25\nNA,\n",
        "case\tvalue\n0506\t0.5\n0000e315\t1.25\nNA\t\n",
        "case;value\n0506;0,5\n0000e315;1,250\nNA;\n",
        "\ufeffcase,value\r\n0506,0.5\r\n0000e315,1.25\r\nNA,NaN",
        "case,value\r0506,0.5\r0000e315,1.25\rNA,\r",
        " CASE , Value \n 0506 , 0.5 \n\n0000e315,1.25\n,\nNA,n/a\n\n",
        'Results, "final" run\n\ncase,value\n0506,0.5\n0000e315,1.25\nNA,\n',
        'A 5" screen\n"unclosed\ncase,value\n0506,0.5\n0000e315,1.25\nNA,\n',
        "sep=;\ncase;value\n0506;0.5\n0000e315;1.25\nNA;\n",
        ",case,value\n0,0506,0.5\n1,0000e315,1.25\n2,NA,\n",
        '"case","value"\n"0506","0,5"\n"0000e315","1,25"\n"NA",""\n',
        "value,case\n5e-1,0506,\n+1.25,0000e315,\n,NA,\n",
        "case,value\n0506,0.5\ncase,value\n0000e315,1.25\nNA\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    path = saved(text)
    table = read_table(path, ["case", "value"])
    assert sorted(table.columns) == ["case", "value"]
    assert list(table["case"]) == IDS
    assert list(require_numbers(table["value"], path)) == pytest.approx(
        [0.5, 1.25, math.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("cases,value\na,1\n", "has no column 'case'. Is 'cases' meant?"),
        ("a,1\nb,2\n", "has no column 'case'. Its header is: a, 1"),
        ("case,value,Value\na,1,2\n", "has two columns named 'value'"),
        ("case,value\na,1\nb,0,5\n", "line 3 has more cells"),
        ('case,value\na,"1,250"\n', "line 2: the comma in '1,250' may mark decimals or thousands"),
        ('case,value\na,"0,5"\nb,2.5\nc,"1,250"\n', "line 4: the comma in '1,250' may mark"),
        ("title\ncase,value\n\na,high\n", "line 4: 'high' under 'value' is not a number"),
        ("case,value\na,1\nb,2\na,3\n", "lines 2 and 4 give 'a' different values"),
    ],
)
def test_a_table_that_is_wrong_or_ambiguous_is_named_with_the_cause(saved, text, cause):
    path = saved(text)
    with pytest.raises(FileError) as caught:
        table = one_row_each(read_table(path, ["case", "value"]), ["case"], path)
        require_numbers(table["value"], path)
    assert str(caught.value).startswith(f"{path}: {cause}")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused_with_the_fix(saved, encoding):
    with pytest.raises(FileError, match="Save it as 'CSV UTF-8'"):
        read_table(saved("case,value\nré,1\n", encoding), ["case"])


def test_an_unnamed_first_column_stands_in_only_for_an_absent_one(saved):
    assert list(read_table(saved("\tLCC\nsub-1\t3\n"), ["case"], unnamed="case")["case"]) == [
        "sub-1"
    ]
    assert list(read_table(saved(",case\n0,sub-1\n"), ["case"], unnamed="case")["case"]) == [
        "sub-1"
    ]


@pytest.mark.parametrize("cell", ["1,038.2", "1.038,2", "1 038,2", "1\xa0038.2", "1'038.2"])
def test_thousands_are_read_where_they_cannot_be_decimals(cell):
    assert list(parse_numbers(pd.Series([cell, "7"]), "")) == [1038.2, 7]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_are_read_to_the_last_digit(values):
    assert list(parse_numbers(pd.Series(map(repr, values), dtype=str), "")) == values


def test_our_own_tables_keep_ids_as_text_and_numbers_exact(tmp_path):
    table = pd.DataFrame(
        {"case": IDS, "value": [0.1 + 0.2, math.nan, 3.0], "used": [True, False, True]}
    )
    write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().endswith("0000e315,,False\nNA,3,True\n")
    back = load_table(tmp_path / "out.csv", numbers=["value"], flags=["used"])
    assert list(back["case"]) == IDS
    assert list(back["value"]) == pytest.approx([0.3, math.nan, 3], nan_ok=True, rel=1e-12)
    assert list(back["used"]) == [True, False, True]
