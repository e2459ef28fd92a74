"""`rank_table` on tables as users bring them."""

import numpy as np
import pandas as pd
import pytest

from medpodium.io.errors import InputError
from medpodium.rank.table import rank_table
from support.ranking import by_method

PLAIN = "method,case,value\nNA,0506,0.5\nNA,506,0.25\n=1+1,0506,0.75\n=1+1,506,1.5\n"


@pytest.fixture
def ranked(tmp_path):
    def rank(text, **options):
        (tmp_path / "scores.csv").write_bytes(text.encode())
        return rank_table(tmp_path / "scores.csv", resamples=20, **options)

    return rank


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace(".", ","),
        "\ufeff" + PLAIN.replace("\n", "\r\n\r\n"),
        "Results of round 2\n" + PLAIN.replace("method,case,value", "Method,CASE,Value"),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(PLAIN.split())),
        PLAIN + "NA,506,0.250\n",
        PLAIN.replace("NA,0506", "NA,masks/0506.nii.gz"),
    ],
)
def test_the_way_a_table_was_saved_changes_nothing(ranked, text):
    board = ranked(text)["leaderboard"]
    assert board.iloc[:, :4].values.tolist() == [[1, "=1+1", 0, 1.125], [2, "NA", 0, 0.375]]


def test_lower_is_better(ranked):
    assert ranked(PLAIN, lower_is_better=True)["leaderboard"]["method"].tolist() == ["NA", "=1+1"]


@pytest.mark.parametrize("gap", ["", "b,2,M,\n", "b,2,M,NaN\n"])
@pytest.mark.parametrize(
    ("metric", "options", "price"),
    [
        ("dice", {}, 0),
        ("HD95_mm", {}, 1.6),
        ("error_percent", {}, 1.6),
        ("kappa", {}, 0.2),
        ("time", {"lower_is_better": True}, 0.8),
        ("hd95", {"missing": 9.0}, 9),
    ],
)
def test_what_an_absent_or_blank_value_counts_as(ranked, gap, metric, options, price):
    text = ("method,case,metric,value\na,1,M,0.2\na,2,M,0.8\nb,1,M,0.4\n" + gap).replace(
        "M", metric
    )
    board = by_method(ranked(text, **options)["leaderboard"])
    assert board.loc["b", ["missing", metric]].tolist() == pytest.approx([1, (0.4 + price) / 2])


def test_a_missing_value_ranks_last_even_when_it_counts_as_the_best(ranked):
    text = "method,case,value\na,1,0\nb,1,\n"
    for missing in (None, 5.0):
        tables = ranked(text, scheme="rank-then-mean", missing=missing)
        assert by_method(tables["leaderboard"])["rank"].to_dict() == {"a": 1, "b": 2}
        assert ("lenient_missing" in tables["findings"]["check"].tolist()) == bool(missing)


def test_labels_are_averaged_within_a_case(ranked):
    tables = ranked("method,case,label,value\na,1,10,0\na,1,2,4\na,2,2,8\n")
    assert tables["leaderboard"].loc[0, ["missing", "value"]].tolist() == [0, 5]
    assert tables["labels"][["label", "value"]].values.tolist() == [["2", 6], ["10", 0]]


def test_several_metrics_are_ranked_one_by_one_and_counts_are_skipped():
    wide = pd.DataFrame(
        {"method": [1, 2, 3], "case": 7, "dice": [0.9, 0.8, 0.7], "hd95_mm": [5, 1, 3]}
        | {"betti0": [1, 2, 3], "tp": [1, 2, 3]}
    )
    board = rank_table(wide.melt(["method", "case"], var_name="metric"))["leaderboard"]
    assert by_method(board)["mean_rank"].to_dict() == {"2": 1.5, "1": 2, "3": 2.5}
    assert not {"betti0", "tp"} & set(board)


def test_a_metric_need_not_apply_to_every_case(ranked):
    text = "method,case,metric,value\na,1,dice,1\na,2,dice,0\na,2,hd,4\n"
    text += "b,1,dice,0\nb,2,dice,0\nb,2,hd,9"
    tables = ranked(text, by=["case"])
    assert by_method(tables["leaderboard"]).loc["a", ["missing", "dice", "hd"]].tolist() == [
        0,
        0.5,
        4,
    ]
    assert tables["alternatives"].query("method == 'a'")["rank"].eq(1).all()


def test_a_status_names_the_failure(ranked):
    tables = ranked("method,case,value,status\na,1,,wrong_grid\na,2,,ok\na,3,1,done\n")
    assert tables["failures"].values.tolist() == [["a", "missing", 1], ["a", "wrong_grid", 1]]


def test_a_real_table_by_group_and_site(samples):
    wide = pd.read_csv(samples / "ranking" / "fetal_methods" / "metrics.csv", dtype={"Study": str})
    wide = wide.rename(columns={"Study": "case", "Methods": "method", "ROI": "label"})
    rows = wide.melt(wide.columns[:6], var_name="metric").dropna()
    tables = rank_table(rows, lower_is_better=True, by=["Center type", "GA"], resamples=20)
    means = rows.groupby(["metric", "Center type", "method", "case"])["value"].mean()
    expected = means.groupby(["metric", "Center type", "method"]).mean()
    found = tables["subgroups"].set_index(["metric", "subgroup", "method"])["value"]
    np.testing.assert_allclose(found[expected.index], expected)
    assert tables["subgroups"].query("column == 'GA'")["subgroup"].nunique() == 4
    assert tables["findings"].empty


def test_groups_and_folds_are_read(ranked):
    tables = ranked("method,case,group,fold,value\na,1,p,0,1\na,2,p,0,3\na,3,,1,8\n", by="fold")
    assert tables["summary"]["patients"][0] == 2
    assert tables["fold_means"]["mean"][0] == 5


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("method,case,valeu\na,1,1\n", {}, "no column 'value'. Is 'valeu' meant"),
        ("method,case,value\n", {}, "has no rows"),
        (PLAIN + "NA,506,0.3\n", {}, "lines 3 and 6 give 'NA, 506.*different values"),
        (PLAIN + "NA,506.png,0.25\n", {}, "'506' and '506.png' are both case '506'"),
        (PLAIN + "NA,7,high\n", {}, "line 6: 'high' under 'value' is not a number"),
        (PLAIN + "NA,7,1e300\n", {}, "line 6: 1e.300 is too large"),
        (PLAIN + ",7,1\n", {}, "line 6 has no method"),
        ("method,case,value\na,1,\n", {}, "has no number for 'value'"),
        ("method,case,group,value\na,1,p,1\nb,1,q,1\n", {}, "line 3 gives case '1' a second group"),
        ("method,case,metric,value\na,1,betti0,1\n", {}, "nothing to rank by"),
        ("method,case,metric,value\na,1,rank,1\n", {}, "a name that the leaderboard needs"),
        ("method,case,metric,value\na,1,dice,1\n", {"lower_is_better": True}, "higher is better"),
        (PLAIN, {"by": ["site"]}, "no column 'site'"),
        (PLAIN, {"by": ["value"]}, "'value' cannot give subgroups"),
        (PLAIN, {"scheme": "mean_then_rank"}, "Did you mean 'mean-then-rank'"),
        (PLAIN, {"missing": np.nan}, "finite number"),
        (PLAIN, {"seed": -1}, "seed"),
        (PLAIN + "".join(f"{n},1,1\n" for n in range(199)), {}, "201 methods, and at most 200"),
    ],
)
def test_faults_are_named(ranked, text, options, message):
    with pytest.raises(InputError, match=message):
        ranked(text, **options)


def two_methods(*metrics):
    rows = [(m, c, name, v) for m, v in (("low", 1), ("high", 9)) for c in "ab" for name in metrics]
    return pd.DataFrame(rows, columns=["method", "case", "metric", "value"])


@pytest.mark.parametrize("name", ["HD95 (mm)", "hausdorff", "HD-95", "ASSD [px]"])
def test_a_distance_is_known_as_people_spell_it(name):
    assert list(rank_table(two_methods(name))["leaderboard"]["method"]) == ["low", "high"]


def test_an_unknown_metric_that_sounds_like_a_cost_needs_its_direction():
    with pytest.raises(InputError, match="'val_MAE', which sounds as if lower is better"):
        rank_table(two_methods("val_MAE"))
    tables = rank_table(two_methods("val_MAE"), lower_is_better=True)
    assert list(tables["leaderboard"]["method"]) == ["low", "high"]
    assert "'val_MAE' is not a known metric. Lower" in tables["findings"]["detail"].iloc[-1]


def test_metrics_can_be_chosen():
    table = two_methods("dice", "iou", "hd95_mm")
    assert rank_table(table)["leaderboard"]["method"][0] == "high"
    assert rank_table(table, metrics=["HD95"])["leaderboard"]["method"][0] == "low"
    with pytest.raises(InputError, match="no metric 'dcie'. Did you mean 'dice'"):
        rank_table(table, metrics=["dcie"])
