import math

from medpodium.report.table import Table, as_frame, as_latex, number_column, text_column


def table(*names):
    values = [-0.12345, math.nan, 0.5][: len(names)]
    score = number_column("@F1", values, bounds=([-0.2] * len(names), [0.6] * len(names)))
    return Table("t", "Title", "95% of it.", [text_column("Method", names, "name"), score])


def test_csv_keeps_numbers_whole_and_formulas_text():
    assert as_frame(table("=1+1", " -x", "a=b"), "Made-up data.").to_csv(index=False).split(
        "\n"
    ) == [
        "Method,'@F1,'@F1 low,'@F1 high,Note",
        "'=1+1,-0.12345,-0.2,0.6,Made-up data.",
        "' -x,,-0.2,0.6,Made-up data.",
        "a=b,0.5,-0.2,0.6,Made-up data.",
        "",
    ]


def test_latex_keeps_names_text():
    lines = as_latex(table("a_b&c", "[x]\n\n\\y", "<b>"), "Own", "Made-up data.").splitlines()
    assert r"\caption{Own: Title. 95\% of it. Made-up data.}\smallskip" in lines
    assert r"a\_b\&c & $-$0.123 \\" in lines
    assert r" & {\tiny $-$0.200 to 0.600} \\" in lines
    assert r"{[}x{]} \textbackslash{}y & -- \\" in lines
    assert r"\textless{}b\textgreater{} & 0.500 \\" in lines


def test_a_wide_table_is_cut_into_parts_that_repeat_the_names():
    columns = [number_column(str(count), [count]) for count in range(30)]
    parts = Table("t", "", "", [text_column("Method", ["a"], "name"), *columns]).parts()
    assert [part[0].title for part in parts] == ["Method"] * 3
    assert [column for part in parts for column in part[1:]] == columns


def test_a_long_table_is_cut_into_floats_that_lose_no_row():
    names = [f"team{count}" for count in range(45)]
    text = as_latex(Table("t", "", "", [text_column("Method", names, "name")]), "", "")
    assert text.count(r"\begin{table}") == 3
    assert [line.split()[0] for line in text.splitlines() if line.startswith("team")] == names
