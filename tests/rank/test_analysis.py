"""The tables as a whole: what each holds, and that they come out the same every time."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from medpodium.config.tasks import Measurement, Scheme, Segmentation
from medpodium.io.errors import InputError
from medpodium.rank.analysis import analyse
from medpodium.rank.consensus import consensus
from medpodium.rank.draws import bootstrap
from support.ranking import (
    BIOMETRY,
    FETA,
    by_method,
    class_tables,
    classification,
    feta_arrays,
    length_tables,
    mask_tables,
)

ROOT = Path(__file__).resolve().parents[2]
NAN = np.nan
DICE = Segmentation(labels={1: "a"}, metrics="dice")


def feta(names="abc", count=30):
    methods = {name: feta_arrays(np.random.default_rng(ord(name)), count) for name in names}
    numbers = np.arange(count)
    return mask_tables(methods, group=numbers // 2, fold=numbers % 3, site=numbers % 2)


def dice(subgroups=(), columns=None, **methods):
    tables = mask_tables({name: {"dice": each} for name, each in methods.items()}, **columns or {})
    return analyse(DICE, *tables, subgroups=subgroups)


def as_text(tables):
    return {name: table.to_csv() for name, table in tables.items()}


def checks(tables):
    rows = tables["findings"].query("check != 'few_patients'")
    return sorted(zip(rows["check"], rows["method"], rows["other"], strict=True))


@pytest.fixture(scope="module")
def of_each_kind():
    truth = np.arange(12) % 2
    said = {"a": truth, "b": np.r_[NAN, truth[:-1]], "c": 0 * truth}
    lengths = np.array([[10.0, 20, 30]])
    return [
        analyse(FETA, *feta(), subgroups=["site"]),
        analyse(classification(), *class_tables(truth, said, said)),
        analyse(BIOMETRY, *length_tables(lengths, {"a": lengths, "b": lengths * NAN})),
        analyse(BIOMETRY, *length_tables(lengths[:, :1], {"a": lengths[:, :1]})),
        analyse(FETA, *feta(), unranked="abc"),
    ]


def test_every_task_has_the_tables_and_columns_of_the_manual(of_each_kind):
    page = (ROOT / "docs" / "ranking.md").read_text()
    documented = dict(re.findall(r"^\| `(\w+)\.csv` \| `([^`]+)`", page, re.MULTILINE))
    for tables in of_each_kind:
        assert list(tables) == list(documented)
        for name, table in tables.items():
            is_board = name in ("leaderboard", "without_leaks")
            assert ", ".join(table.columns[: 3 if is_board else None]) == documented[name]


def test_no_table_holds_a_case_id(of_each_kind):
    for tables in of_each_kind:
        assert not any("case0" in text for text in as_text(tables).values())


def test_the_order_and_type_of_rows_change_nothing():
    scores, truth, cases = feta()
    shuffled = scores.sample(frac=1, random_state=0).astype(
        {"case": "category", "method": "category"}
    )
    expected = as_text(analyse(FETA, scores, truth, cases, subgroups=["site"]))
    assert as_text(analyse(FETA, shuffled, truth, cases[::-1], subgroups=["site"])) == expected
    assert as_text(analyse(FETA, scores, truth, cases, subgroups=["site"], seed=1)) != expected


def test_a_new_method_leaves_the_others_intervals_alone():
    def intervals(names):
        board = by_method(analyse(FETA, *feta(names))["leaderboard"])
        return board.drop(columns=["rank", "rank_sum"]).loc[["b", "d"]]

    pd.testing.assert_frame_equal(intervals("bd"), intervals("dcba"), check_exact=True)


def test_any_number_of_blas_threads_gives_the_same_bytes():
    program = """
import hashlib, numpy
from medpodium.rank.analysis import analyse
from support.ranking import FETA, feta_arrays, mask_tables
random = numpy.random.default_rng(0)
tables = analyse(FETA, *mask_tables({name: feta_arrays(random, 700) for name in "abcde"}))
print(hashlib.sha256("".join(table.to_csv() for table in tables.values()).encode()).hexdigest())
"""

    def digest(threads):
        paths = os.pathsep.join(str(ROOT / folder) for folder in ("scripts", "tests"))
        limits = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], threads)
        settings = os.environ | limits | {"PYTHONPATH": paths}
        return subprocess.check_output([sys.executable, "-c", program], env=settings)

    assert digest("1") == digest("2")


def test_equal_scores_tie_whatever_the_order_of_summing():
    third = 0.333333333333  # as scores.csv keeps it
    tables = dice(a=[0.1, 0.2, 0.7], b=[0.7, 0.2, 0.1], c=[1, 0, 0], d=[third] * 3, e=[0.3] * 3)
    assert tables["leaderboard"]["rank"].tolist() == [1, 1, 1, 1, 5]


def test_intervals_are_expanded_percentiles_of_resampled_patients():
    a, b = np.random.default_rng(0).random((2, 24))
    tables = dice(columns={"group": [f"{n // 2:02}" for n in range(24)]}, a=a + 1, b=b)
    weights = np.vstack(list(bootstrap(12, 1000, seed=0))).repeat(2, axis=1) / 24
    tail = stats.norm.cdf(np.sqrt(12 / 11) * stats.t.ppf(0.025, 11))
    found = by_method(tables["leaderboard"]).loc["b", ["dice_low", "dice_high"]]
    assert found.tolist() == pytest.approx(np.quantile(weights @ b, [tail, 1 - tail]))
    gap = [np.mean(a + 1 - b), *np.quantile(weights @ (a + 1 - b), [tail, 1 - tail])]
    assert tables["differences"].iloc[0].tolist()[3:] == pytest.approx(gap)
    assert tables["summary"].loc[0, ["cases", "patients", "winner"]].tolist() == [24, 12, "a"]
    assert tables["ranks"][["rank_low", "rank_high", "tier"]].values.tolist() == [[1] * 3, [2] * 3]
    assert "few_patients" in tables["findings"]["check"].tolist()


def test_twins_have_no_winner_and_no_tau():
    tables = dice(a=[0.1, 0.5], b=[0.1, 0.5])
    assert tables["summary"]["winner"][0] == ""
    assert tables["agreement"]["undefined"][0] == 1000
    assert tables["stability"]["share"].tolist() == [1, 0, 1, 0]
    assert checks(tables) == [("identical", "a", "b")]


def test_labels_have_means_and_standard_deviations():
    task = Segmentation(labels={1: "a", 2: "b"}, metrics="dice")
    tables = analyse(task, *mask_tables({"m": {"dice": [[0.2, 0.4, 0.6], [0.9, 0.9, NAN]]}}))
    expected = [[0.4, 0.2], [0.6, np.sqrt(0.27)]]
    np.testing.assert_allclose(tables["labels"][["value", "sd"]], expected)
    assert tables["failures"].values.tolist() == [["m", "missing", 1]]


def test_subgroups_have_their_own_ranking_and_sizes():
    columns = {"site": ["y", "x", "x", ""], "group": list("pqqr")}
    table = dice(["site"], columns, a=[1, 0.2, 0.4, 0.5], b=[0, 0.5, 0.5, 0.5])["subgroups"]
    rows = table.query("method == 'a'")[["subgroup", "cases", "patients", "rank", "value"]]
    assert rows.round(9).values.tolist() == [
        ["x", 2, 1, 2, 0.3],
        ["y", 1, 1, 1, 1],
        ["", 1, 1, 1, 0.5],
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([*range(5, 17), "NA"], {"5 to 7": 3, "8 to 10": 3, "11 to 13": 3, "14 to 16": 3, "": 1}),
        ([10, 2, 2, "03"], {"2": 2, "03": 1, "10": 1}),
        (["None", "mild", "None"], {"None": 2, "mild": 1}),
    ],
)
def test_many_numbers_are_cut_into_bands(cells, expected):
    table = dice(["age"], {"age": cells}, a=np.ones(len(cells)))["subgroups"]
    assert list(zip(table["subgroup"], table["cases"], strict=True)) == list(expected.items())


def test_a_column_that_gives_no_subgroups_is_refused():
    with pytest.raises(InputError, match="Did you mean 'site'"):
        dice(["sight"], {"site": "x"}, a=[1])
    with pytest.raises(InputError, match="'case' has 101 values"):
        dice(["case"], a=np.ones(101))


def test_the_fold_mean_is_of_each_folds_pooled_score():
    task = Segmentation(labels={1: "a"}, rank_by="sensitivity", metrics="f1")
    method = {"tp": [1, 15, 5, 6], "fp": [0, 0, 0, 0]}
    tables = analyse(task, *mask_tables({"m": method}, size=[10, 30, 10, 10], fold=[0, 0, 1, 2]))
    assert tables["folds"]["value"][:3].tolist() == [0.4, 0.5, 0.6]
    expected = [3, 0.5, *stats.t.interval(0.95, 2, 0.5, 0.1 / np.sqrt(3))]
    assert tables["fold_means"].iloc[0].tolist()[2:] == pytest.approx(expected)
    assert tables["fold_means"]["high"][1] < 1
    assert tables["leaderboard"]["sensitivity"][0] == 27 / 60


def test_the_top_three_vote_and_a_failure_votes_wrongly():
    truth = [1, 1, 1, 1, 0, 0]
    said = {"a": [1, 1, 1, NAN, 0, 0], "b": [1, 1, 0, 1, 1, 0], "c": [0, 1, 1, 0, 0, 1]}
    said |= {"d": [0] * 6, "guest": truth}
    tables = analyse(classification(), *class_tables(truth, said), unranked=["guest"])
    vote = tables["vote"].set_index("metric")
    assert vote.loc["f1", ["first", "second", "third"]].tolist() == ["a", "b", "c"]
    assert vote["value"][["tp", "fp", "fn", "tn", "f1"]].tolist() == [3, 0, 1, 2, 6 / 7]
    assert tables["confusion"].query("method == 'a'")["cases"].tolist() == [2, 0, 0, 0, 3, 1]


def test_a_thinned_roc_curve_keeps_its_area():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=3000)
    chance = np.clip(0.3 * truth + random.random(3000) - 0.3, 0, 0.9)  # with ties at both ends
    curve = analyse(classification(), *class_tables(truth, {"m": truth}, {"m": chance}))["roc"]
    assert 50 < len(curve) <= 200
    assert curve.iloc[[0, -1], 2:].values.tolist() == [[0, 0], [1, 1]]
    area = np.trapezoid(curve["tpr"], curve["fpr"])
    assert area == pytest.approx(roc_auc_score(truth, chance), abs=1e-3)


def test_findings():
    truth = np.arange(40) % 2
    half = np.where(np.arange(40) < 20, truth, NAN)
    said = {"good": truth, "copy": truth, "flipped": 1 - truth, "lazy": 0 * truth}
    said |= {"half": half, "absent": truth * NAN}
    assert checks(analyse(classification(), *class_tables(truth, said, said))) == [
        ("all_failed", "absent", ""),
        ("auroc_below_chance", "flipped", ""),
        ("constant", "lazy", ""),
        ("identical", "copy", "good"),
        ("perfect", "copy", ""),
        ("perfect", "good", ""),
    ]
    by_auroc = classification().model_copy(update={"rank_by": ["auroc"]})
    labels_only = analyse(by_auroc, *class_tables(truth, {"m": said["good"]}))
    assert ("no_probabilities", "m", "") in checks(labels_only)
    empty = {"m": {"dice": [0, 1], "status": ["empty_prediction", "both_empty"]}}
    assert checks(analyse(DICE, *mask_tables(empty))) == [("constant", "m", "")]


def test_the_data_of_the_figures():
    values = np.array([0, 5, 6, 7, 8]) / 10
    tables = dice(a=values, b=[0, 0.9, 0.1, 0.1, NAN])
    box = tables["boxes"].iloc[0].tolist()[2:]
    assert box == pytest.approx([5, 0.52, 0, 0.5, 0.5, 0.6, 0.7, 0.8, 0.8])
    assert tables["case_ranks"]["cases"].tolist() == [4, 1, 2, 3]
    lines = tables["dots"].pivot(index="line", columns="method", values="value")
    assert lines.values.tolist() == [[0, 0], [0.5, 0.9], [0.6, 0.1], [0.7, 0.1], [0.8, 0]]
    assert len(dice(a=np.linspace(0, 1, 500))["dots"]) == 200


def test_consensus_puts_a_method_last_in_a_task_that_it_skipped():
    boards = {
        "x": pd.DataFrame({"rank": [1, 1, 3, NAN], "method": ["a", "b", "c", "guest"]}),
        "y": pd.DataFrame({"rank": [1, 2], "method": ["c", "b"]}),
    }
    expected = [[1, "b", 1.75, 2], [2, "c", 2, 2], [3, "a", 2.25, 1]]
    assert consensus(boards).values.tolist() == expected
    assert consensus({}).empty


@pytest.mark.filterwarnings("error")
@given(
    st.sampled_from(
        [
            *(FETA.model_copy(update={"scheme": scheme}) for scheme in get_args(Scheme)),
            Segmentation(labels={1: "a"}, rank_by=["f1", "dice"], metrics=["hd95", "betti0"]),
            BIOMETRY,
            Measurement(truth=["LCC", "HV"], rank_by="r2"),
            classification("auroc", classes=3),
            classification(["score", "auroc"]),
        ]
    ),
    st.integers(1, 5),
    st.sampled_from([0, 0.4, 1]),
    st.sampled_from(["", "a", "abc"]),
    st.integers(0, 10**6),
)
def test_tiny_and_broken_tasks_give_sound_tables(task, count, failing, unranked, seed):
    random = np.random.default_rng(seed)
    columns = {name: random.integers(3, size=count) for name in ("group", "fold", "site")}
    gaps = {name: np.where(random.random(count) < failing, NAN, 0) for name in "abc"}
    if task.kind == "classification":
        size = len(task.classes)
        said = {name: gap + random.integers(size, size=count) for name, gap in gaps.items()}
        chances = {name: random.random((count, size) if size > 2 else count) for name in "ab"}
        inputs = class_tables(random.integers(size, size=count), said, chances, **columns)
    elif task.kind == "measurement":
        truth = random.uniform(1, 9, (2, count))
        said = {name: gap + truth + random.random(count) for name, gap in gaps.items()}
        truth[0, ::2] = NAN
        inputs = length_tables(truth, said, **columns)
    else:
        methods = {name: feta_arrays(random, count, 2) | {"tp": 3, "fp": 4} for name in gaps}
        for name, gap in gaps.items():
            methods[name]["dice"] += gap
        inputs = mask_tables(methods, **columns)
    tables = analyse(task, *inputs, unranked=list(unranked), subgroups=["site"], resamples=20)
    missing = {name: np.isnan(gap).sum() for name, gap in gaps.items()}
    assert by_method(tables["leaderboard"])["missing"].to_dict() == missing
    assert tables["significance"].eval("0 < p <= p_holm <= 1").all()
    assert tables["ranks"].eval("rank_low <= rank <= rank_high").all()
    assert tables["stability"]["share"].sum() == pytest.approx(3 - len(unranked))
