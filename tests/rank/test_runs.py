"""A method of several runs gets the mean of what its runs would get, each entered alone."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from medpodium.config.tasks import Classification, Segmentation
from medpodium.io.errors import InputError
from medpodium.rank.analysis import analyse
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine
from medpodium.rank.kinds import build_field
from medpodium.rank.sheet import read_sheet
from medpodium.rank.significance import p_values
from medpodium.rank.table import rank_table
from support.ranking import by_method, class_tables, mask_tables, with_runs

NAN = np.nan
RUNS = {"a": ["a@0", "a@1", "a@2"], "b": ["b@0", "b@1"], "c": ["c"]}
KEYS = [key for keys in RUNS.values() for key in keys]
TRUTH, HALF = np.arange(40) % 2, np.arange(40) // 20
RANDOM = np.random.default_rng(0)
CHANCES = {key: (0.3 * TRUTH + 0.7 * RANDOM.random(40)).round(1) for key in KEYS}
SAID = {key: (each > 0.5).astype(int) for key, each in CHANCES.items()}
DETECTION = Classification(classes=["no", "yes"], metrics=["f1", "auroc"])


def f1_of(keys, cases=slice(None), **options):
    return [metrics.f1_score(TRUTH[cases], SAID[key][cases], **options) for key in keys]


def field_of(task, tables):
    scores, truth, cases = with_runs(tables)
    field = build_field(task, read_sheet(scores, truth, cases), truth)
    return field, Patients(field.sheet.group)


def distances(**settings):
    return Segmentation(labels={1: "a"}, rank_by="hd", metrics="hd", **settings)


def masks(**values):
    return mask_tables({key.replace("_", "@"): {"hd_px": each} for key, each in values.items()})


@pytest.fixture(scope="module")
def tables():
    given = with_runs(class_tables(TRUTH, SAID, CHANCES, fold=HALF, site=HALF))
    return analyse(DETECTION, *given, subgroups=["site"], resamples=20)


def test_one_row_has_the_mean_and_deviation_of_each_runs_own_score(tables):
    board = by_method(tables["leaderboard"])
    assert board["runs"].to_dict() == {"a": 3, "b": 2, "c": 1}
    assert len(tables["significance"]) == 6
    assert np.isnan(board["f1_sd"]["c"])
    for name in "ab":
        areas = [metrics.roc_auc_score(TRUTH, CHANCES[key]) for key in RUNS[name]]
        for metric, each in {"f1": f1_of(RUNS[name]), "auroc": areas}.items():
            found = board.loc[name, [metric, f"{metric}_sd"]].tolist()
            assert found == pytest.approx([np.mean(each), np.std(each, ddof=1)])
        curve = by_method(tables["roc"]).loc[name]
        assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(np.mean(areas))
    own = tables["runs"].query("method == 'a' and metric == 'f1'")
    assert dict(zip(own["run"], own["value"], strict=True)) == pytest.approx(
        dict(zip("012", f1_of(RUNS["a"]), strict=True))
    )


def test_so_has_each_subgroup_fold_and_resample(tables):
    halves = [np.mean(f1_of(RUNS["a"], half == HALF)) for half in (0, 1)]
    for name in ("subgroups", "folds"):
        found = tables[name].query("method == 'a' and metric == 'f1'")["value"]
        assert found.tolist() == pytest.approx(halves)
    field, patients = field_of(DETECTION, class_tables(TRUTH, SAID, CHANCES))
    weights = next(bootstrap(40, 2, seed=0))
    expected = [np.mean(f1_of(RUNS["a"], sample_weight=row)) for row in weights]
    assert Engine(field, patients, [], ["f1"]).run([weights]).scores["f1"][0] == pytest.approx(
        expected
    )


def test_the_confusion_matrix_and_the_vote_are_means_too(tables):
    expected = np.mean([metrics.confusion_matrix(TRUTH, SAID[key]) for key in RUNS["a"]], axis=0)
    found = tables["confusion"].query("method == 'a' and predicted != ''")["cases"]
    assert found.tolist() == pytest.approx(expected.ravel())
    votes = [("a@0", "b@0", "c"), ("a@1", "b@1", "c"), ("a@2", "b@0", "c")]
    each = [metrics.f1_score(TRUTH, sum(map(SAID.get, keys)) >= 2) for keys in votes]
    assert tables["vote"].set_index("metric")["value"]["f1"] == pytest.approx(np.mean(each))


@pytest.mark.parametrize("scheme", ["median-then-rank", "rank-then-mean", "test-then-rank"])
def test_a_scheme_gives_the_mean_over_all_choices_of_one_run_each(scheme):
    random = np.random.default_rng(1)
    values = {key: random.integers(4, size=12) + random.integers(3) * 1.0 for key in KEYS}
    values["a@1"][0] = NAN

    def merit(keys):
        field, patients = field_of(distances(scheme=scheme), masks(**{k: values[k] for k in keys}))
        return Engine(field, patients, [field.rule]).observed().merit[field.rule][:, 0]

    assert merit(KEYS) == pytest.approx(np.mean([*map(merit, product(*RUNS.values()))], axis=0))


@pytest.mark.parametrize("metric", ["hd", "f1", "auroc"])
def test_p_is_the_mean_over_pairs_of_runs(metric):
    def p(keys):
        if metric == "hd":
            task, given = distances(), masks(**{key: CHANCES[key] for key in keys})
        else:
            task = DETECTION.model_copy(update={"rank_by": [metric]})
            given = class_tables(TRUTH, {key: SAID[key] for key in keys}, CHANCES)
        return p_values(*field_of(task, given), seed=0)

    expected = np.mean([p([key, "c"]) for key in RUNS["b"]], axis=0)
    np.testing.assert_allclose(p([*RUNS["b"], "c"]), expected)


def test_handing_in_one_run_thrice_gains_nothing_and_is_seen():
    a, b = CHANCES["a@0"], CHANCES["c"]
    task = distances(scheme="rank-then-median")
    once = analyse(task, *masks(a=a, b=b), resamples=20)
    thrice = analyse(task, *with_runs(masks(a_0=a, a_1=a, a_2=a, b=b)), resamples=20)
    for name in ("leaderboard", "significance", "stability", "ranks", "alternatives", "case_ranks"):
        pd.testing.assert_frame_equal(thrice[name][list(once[name])], once[name])
    assert by_method(thrice["leaderboard"])["hd_px_sd"]["a"] == 0
    assert thrice["findings"][["check", "method"]].to_numpy().tolist() == [["identical_runs", "a"]]


def test_a_failure_costs_twice_the_worst_of_any_run_and_counts_once():
    given = masks(a_0=[NAN, 1], a_1=[NAN, 5], b=[2, 2], guest_0=[NAN, 1], guest_1=[1, 20])
    task = distances(empty_is_failure=True)
    board = by_method(
        analyse(task, *with_runs(given), unranked=["guest"], resamples=2)["leaderboard"]
    )
    assert board["hd_px"].to_dict() == {"b": 2, "a": (11 + 15) / 4, "guest": (41 + 21) / 4}
    assert board["missing"].to_dict() == {"b": 0, "a": 1, "guest": 1}


def ranked(text, metric="dice"):
    rows = pd.DataFrame(map(list, text.split()), columns=["method", "run", "case", "value"])
    rows = rows.assign(metric=metric, run=rows["run"].replace("-", None))
    return by_method(rank_table(rows, resamples=2)["leaderboard"])


def test_any_table_may_have_runs():
    board = ranked("a0x1 a0y3 a1x8 b-x2 b-y3")  # run 1 lacks case y
    assert board[["dice", "runs", "missing"]].to_numpy().tolist() == [[3, 2, 1], [2.5, 1, 0]]
    assert board["dice_sd"]["a"] == pytest.approx(2**0.5)
    with pytest.raises(InputError, match="a name that the leaderboard needs"):
        ranked("a0x1 a1x2", metric="runs")
    with pytest.raises(InputError, match="different values"):
        ranked("a0x1 a1x2 a1x3")


def test_a_run_column_that_divides_the_cases_gives_no_runs():
    board = ranked("a0x1 a1y3 b0x2 b1y4")
    assert board["dice"].to_dict() == {"b": 3, "a": 2}
    assert "runs" not in board
