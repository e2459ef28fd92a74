"""Official protocols, and the price of a failure."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from medpodium.config.tasks import Segmentation
from medpodium.io.errors import InputError
from medpodium.rank.analysis import analyse
from medpodium.rank.draws import Patients
from medpodium.rank.engine import Engine
from medpodium.rank.kinds import build_field
from medpodium.rank.sheet import read_sheet
from support.ranking import (
    BIOMETRY,
    FETA,
    by_method,
    case_table,
    class_tables,
    classification,
    feta_arrays,
    length_tables,
    long_table,
    mask_tables,
)

NAN = np.nan
SCHEMES = ["mean-then-rank", "median-then-rank", "rank-then-mean", "rank-then-median"]
SCHEMES += ["label-rank-sum"]


def board(task, tables, **options):
    return by_method(analyse(task, *tables, resamples=2, **options)["leaderboard"])


def observed(task, scores, truth, cases):
    field = build_field(task, read_sheet(scores, truth, cases), truth)
    return field, Engine(field, Patients(field.sheet.group), [field.rule], field.shown).observed()


def distances(**settings):
    return Segmentation(labels={1: "a"}, metrics=["dice", "hd95", "euler_difference"], **settings)


def masks(values, status="ok"):
    values = np.array(values, float)
    dice = np.where(np.isnan(values), NAN, 0.5)
    return {"dice": dice, "hd95_mm": values, "euler_difference": values, "status": status}


def answers(row):
    return np.repeat([1, 0, 1, 0], [row.tp, row.fn, row.fp, row.tn])


def test_hrdcs_published_scores_and_order(samples):
    published = pd.read_csv(samples / "published" / "hrdc.csv").query("method != 'ensemble'")
    for _, rows in published.groupby("task"):
        truth = np.arange(288) < rows["tp"].iloc[0] + rows["fn"].iloc[0]
        said = {row.method: answers(row) for row in rows.itertuples()}
        ours = board(classification("score"), class_tables(truth, said))
        assert ours.index.tolist() == rows["method"].tolist()
        columns = ["kappa", "f1", "specificity", "score"]
        np.testing.assert_allclose(ours[columns], rows[columns], atol=5.1e-5)


def test_erdes_published_table(samples):
    rows = pd.read_csv(samples / "published" / "erdes.csv").query("task == 'non_rd_vs_rd'")
    said = {str(row.Index): answers(row) for row in rows.itertuples()}
    ours = board(classification(), class_tables(np.arange(1077) < 100, said)).loc[list(said)]
    columns = ["sensitivity", "specificity", "precision", "f1", "accuracy"]
    np.testing.assert_allclose(ours[columns], rows[columns], atol=0.00101)  # cut, not rounded


def test_both_feta_protocols_on_the_official_codes_scores(samples):
    wide = pd.read_csv(samples / "fetal" / "expected_scores.csv", dtype={"label": str})
    scores = wide.melt(["method", "case", "label"], var_name="metric").assign(status="ok")
    truth = wide[["case", "label"]].drop_duplicates().assign(size=1, total=2, diagonal=200.0)
    cases = pd.DataFrame({"case": wide["case"].unique(), "group": "", "fold": ""})
    others = analyse(FETA, scores, truth, cases, resamples=2)["alternatives"]
    found = others.query("kind == 'protocol'").set_index(["name", "method"])["value"]

    losses = wide.set_index(["label", "method"])
    losses = losses[["dice", "volume_similarity", "hd95_mm", "euler_difference"]] * [-1, -1, 1, 1]
    by_label = losses.groupby(["label", "method"]).mean().groupby("label").rank(method="min")
    assert found["page"].to_dict() == by_label.groupby("method").sum().sum(axis=1).to_dict()
    euler = wide["betti0"] - wide["betti1"] + wide["betti2"]
    losses["euler_difference"] = abs(euler - np.where(wide["label"] == "2", 2, 1)).to_numpy()
    means = losses.groupby("method").mean()
    assert found["paper"].to_dict() == means.rank(method="min").mean(axis=1).to_dict()

    swapped = FETA.model_copy(
        update=dict(FETA.protocols["paper"])
        | {"protocol": "paper", "other_protocols": {"page": FETA.protocols["page"]}}
    )
    tables = analyse(swapped, scores, truth, cases, resamples=2)
    shown = by_method(tables["leaderboard"])["euler_difference"]
    assert shown.to_dict() == pytest.approx(means["euler_difference"].to_dict())
    again = tables["alternatives"].query("kind == 'protocol'").set_index(["name", "method"])
    assert again["value"].to_dict() == found.to_dict()


def test_a_failed_class_is_wrong_and_worse_than_any_probability():
    said = {"failed": [NAN, 1, 0, NAN], "wrong": [0, 1, 0, 1], "labels": [1, 1, 0, 0]}
    chances = {"failed": [NAN, 0, 1, NAN], "wrong": [0, 0, 1, 1]}
    ours = board(classification(), class_tables([1, 1, 0, 0], said, chances))
    assert ours.loc["failed", ["missing", "f1", "kappa", "auroc"]].tolist() == [2, 0.5, 0, 0]
    assert np.isnan(ours["auroc"]["labels"])
    chances = {"failed": [NAN, 0.5, 0, NAN], "wrong": [0, 0.5, 0, 1]}
    ours = board(classification("auroc"), class_tables([1, 1, 0, 0], said, chances))
    assert ours["auroc"].dropna().to_dict() == {"wrong": 0.375, "failed": 0.25}
    assert ours["rank"]["labels"] == 3


def test_a_zero_denominator_gives_zero():
    ours = board(classification(), class_tables([0, 0], {"m": [0, 0]})).loc["m"]
    assert ours[["precision", "sensitivity", "f1", "f2", "kappa", "accuracy"]].tolist() == [
        0
    ] * 5 + [1]


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("said", [[0, 0, 1, 1, 2], [0, 3, 1, 1, 2]], ids=["absent", "predicted"])
def test_a_class_with_no_case_is_left_out_as_scikit_learn_does(said):
    truth = [0, 0, 0, 1, 2]
    ours = board(classification(classes=5), class_tables(truth, {"m": said})).loc["m"]
    macro = {"average": "macro", "zero_division": 0}
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, said),
        "sensitivity": metrics.balanced_accuracy_score(truth, said),
        "macro_f1": metrics.f1_score(truth, said, **macro),
        "f1": metrics.f1_score(truth, said, **macro),
        "precision": metrics.precision_score(truth, said, **macro),
    }
    assert ours[list(expected)].to_dict() == pytest.approx(expected)


@given(st.integers(2, 4), st.integers(2, 12), st.integers(0, 10**6))
def test_no_class_and_no_probability_is_worse_than_a_failure(classes, count, seed):
    random = np.random.default_rng(seed)
    truth = random.choice(classes, count, p=random.dirichlet(np.ones(classes)))
    said = np.where(random.random(count) < 0.2, NAN, random.integers(classes, size=count))
    chances = random.integers(3, size=(count, classes)) / 2
    methods = {f"says {n}": np.r_[n, said[1:]] for n in range(classes)}
    methods["fails"] = np.r_[NAN, said[1:]]
    given = dict.fromkeys(methods, chances if classes > 2 else chances[:, 1])
    _, outcome = observed(classification(classes=classes), *class_tables(truth, methods, given))
    for metric, scores in outcome.scores.items():
        assert not (scores[0] > scores[1:] + 1e-12).any(), metric


@given(st.sampled_from(SCHEMES), st.booleans(), st.integers(0, 10**6))
def test_withholding_a_mask_never_helps(scheme, empty_is_failure, seed):
    random = np.random.default_rng(seed)
    methods = {name: feta_arrays(random, 5, labels=2) for name in "abc"}
    methods["b"]["dice"][:, random.random(5) < 0.3] = NAN
    # Under FeTA's rule the price follows the worst real value, so that one must stay in view.
    methods["c"]["euler_difference"][:, 4], methods["c"]["hd95_mm"][:, 4] = (
        60,
        40 * empty_is_failure,
    )
    task = FETA.model_copy(update={"scheme": scheme, "empty_is_failure": empty_is_failure})
    field, before = observed(task, *mask_tables(methods))
    methods["a"]["dice"][:, 0] = NAN
    _, after = observed(task, *mask_tables(methods))
    for metric in field.shown:
        assert field.measures[metric].sign * (after.scores[metric] - before.scores[metric])[0] < 0
    assert after.merit[field.rule][0] <= before.merit[field.rule][0]


def test_failed_pixels_are_all_wrong():
    task = Segmentation(labels={1: "a"}, rank_by="f1", metrics=["accuracy", "specificity", "dice"])
    method = {"dice": [0.8, NAN], "tp": [8, 0], "fp": [2, 0]}
    ours = board(task, mask_tables({"m": method}, size=[10, 30], total=100)).loc["m"]
    # tp 8, fp 2 + 70, fn 2 + 30, tn 88
    expected = [16 / 120, 96 / 200, 88 / 160, 0.4]
    assert ours[["f1", "accuracy", "specificity", "dice"]].tolist() == pytest.approx(expected)


def test_fetas_price_is_twice_each_labels_worst_real_value():
    methods = {
        "empty": masks([[1, 50], [1, 1]], [["ok", "empty_prediction"], ["ok", "ok"]]),
        "failed": masks([[1, NAN], [1, NAN]]),
        "spurious": masks([[3, 1], [1, 50]], [["ok", "ok"], ["ok", "empty_reference"]]),
    }
    ours = board(distances(empty_is_failure=True), mask_tables(methods))
    for metric in ("hd95_mm", "euler_difference"):
        assert ours[metric].to_dict() == {"empty": 9 / 4, "failed": 108 / 4, "spurious": 55 / 4}
    assert ours["dice"].to_dict() == {"empty": 0.375, "failed": 0.25, "spurious": 0.5}
    assert ours["missing"].to_dict() == {"empty": 0, "failed": 1, "spurious": 0}


@pytest.mark.parametrize("other", [0, NAN])
def test_the_price_with_no_real_value_above_zero(other):
    methods = {"failed": masks([NAN, NAN]), "other": masks([other, other])}
    ours = board(distances(empty_is_failure=True), mask_tables(methods, diagonal=[30, 50]))
    assert ours.loc["failed", ["hd95_mm", "euler_difference"]].tolist() == [40, 1]
    lengths = {"failed": np.array([[NAN, NAN]]), "other": np.array([[10, 20]]) + other}
    assert board(BIOMETRY, length_tables([[10, 20]], lengths))["error_percent"]["failed"] == 100


def test_where_an_empty_mask_is_scored_no_file_is_not_cheaper():
    ours = board(distances(), mask_tables({"m": masks([2, NAN])}, diagonal=50))
    assert ours["hd95_mm"]["m"] == 26


def test_an_unranked_method_moves_nobody_and_pays_for_itself():
    methods = {"a": masks([1, NAN]), "b": masks([2, 4])}
    task = distances(empty_is_failure=True, rank_by=["dice", "hd95"])
    alone = analyse(task, *mask_tables(methods))
    methods["0 guest"] = masks([30, NAN])
    joined = analyse(task, *mask_tables(methods), unranked=["0 guest"])
    pd.testing.assert_frame_equal(joined["leaderboard"][:2], alone["leaderboard"], check_exact=True)
    for name in ("stability", "significance", "ranks", "alternatives", "tau", "case_ranks"):
        pd.testing.assert_frame_equal(joined[name], alone[name], check_exact=True)
    guest = joined["leaderboard"].iloc[2]
    assert pd.isna(guest["rank"])
    assert guest["hd95_mm"] == 45


def test_biometry_by_hand():
    truth = [[10, 20, NAN], [40, 50, 60]]
    predicted = {
        "gap": np.array([[10, NAN, 99], [40, 50, 60]]),
        "near": np.array([[11, 21, 99], [44, 50, 57]]),
        "far": np.array([[12, 20, 99], [48, 100, 66]]),
    }
    tables = analyse(BIOMETRY, *length_tables(truth, predicted), resamples=2)
    ours = by_method(tables["leaderboard"])
    # The gap's missing length counts as an answer of 0: 100% off, and by 20 mm.
    assert ours["mean_rank"].to_dict() == pytest.approx({"gap": 5 / 3, "near": 5 / 3, "far": 8 / 3})
    assert ours["rank"].tolist() == [1, 1, 3]
    assert ours["error_percent"].to_dict() == pytest.approx(
        {"gap": (50 + 0) / 2, "near": (7.5 + 5) / 2, "far": (10 + 130 / 3) / 2}
    )
    r2 = tables["labels"].query("method == 'gap' and metric == 'r2'")["value"]
    assert r2.tolist() == pytest.approx([1 - 20**2 / 50, 1])
    assert ours["r2"]["gap"] == pytest.approx(-3)


def test_a_row_that_is_absent_is_a_failure():
    scores, truth, cases = class_tables([0, 1], {"a": [0, 1], "b": [0, 1]})
    kept = scores[(scores["method"] == "a") | (scores["case"] == cases["case"][0])]
    ours = board(classification(), (kept, truth, cases))
    assert ours.loc["b", ["missing", "accuracy"]].tolist() == [1, 0.5]


def test_scores_that_cannot_be_ranked_are_refused():
    mixed = {"a": masks([1]), "b": {"dice": [1], "hd95_px": [1]}}
    with pytest.raises(InputError, match="mix hd95_mm and hd95_px"):
        board(distances(), mask_tables(mixed))
    with pytest.raises(InputError, match="have no 'euler_difference'"):
        board(distances(), mask_tables({"a": {"dice": [1], "hd95_mm": [1]}}))
    scores, _, _ = mask_tables({"a": masks([1])})
    with pytest.raises(InputError, match="nothing to rank"):
        board(distances(), (scores, long_table({"size": 1}, ["1"], 0), case_table(1)))
