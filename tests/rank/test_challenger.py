"""Agreement with challengeR 1.0.5 on real challenge tables, and with published rankings."""

import numpy as np
import pandas as pd
import pytest

from medpodium.rank.alternatives import alternative_tables
from medpodium.rank.consensus import consensus
from medpodium.rank.draws import Patients
from medpodium.rank.engine import Engine
from medpodium.rank.standings import Standings, stability
from medpodium.rank.table import rank_table, read_field
from support.ranking import by_method

TASKS = [
    ("lnq2023_dice", "Dice"),
    ("lnq2023_assd", "ASSD"),
    *(("brats_africa_dice", task) for task in ("ET", "TC", "WT")),
]
SCHEMES = ["mean_then_rank", "median_then_rank", "rank_then_mean", "rank_then_median"]
SCHEMES += ["test_then_rank"]


def read(samples, folder, name, task=None):
    text = dict.fromkeys(["algorithm", "case", "better", "worse"], str)
    table = pd.read_csv(
        samples / "ranking" / folder / name, dtype=text, float_precision="round_trip"
    )
    return table[table["task"] == task] if task else table


def arguments(samples, folder, task, scheme="mean_then_rank"):
    settings = read(samples, folder, "settings.csv").set_index("key")["value"]
    return {
        "source": read(samples, folder, "input.csv", task).rename(columns={"algorithm": "method"}),
        "scheme": scheme.replace("_", "-"),
        "lower_is_better": settings["small_better"] == "TRUE",
        "missing": None if settings["na_treat"] == "none" else float(settings["na_treat"]),
    }


@pytest.mark.parametrize(("folder", "task"), TASKS)
def test_rankings_under_each_scheme(samples, folder, task):
    expected = read(samples, folder, "rankings.csv", task).query("ties == 'min'")
    others = rank_table(**arguments(samples, folder, task), resamples=2)["alternatives"]
    for scheme in SCHEMES:
        theirs = expected[expected["method"] == scheme].set_index("algorithm").sort_index()
        board = rank_table(**arguments(samples, folder, task, scheme), resamples=2)["leaderboard"]
        board = by_method(board).sort_index()
        other = by_method(others[others["name"] == scheme.replace("_", "-")]).sort_index()
        assert board["rank"].to_dict() == other["rank"].to_dict() == theirs["rank"].to_dict()
        for values in (board[other["quantity"].iloc[0]], other["value"]):
            np.testing.assert_allclose(values, theirs["aggregate"], rtol=1e-13)


@pytest.mark.parametrize(("folder", "task"), TASKS)
def test_p_values(samples, folder, task):
    ours = rank_table(**arguments(samples, folder, task), resamples=2)["significance"]
    both = read(samples, folder, "wilcoxon.csv", task).merge(
        ours, on=["better", "worse"], how="outer"
    )
    np.testing.assert_allclose(both["p"], both["p_raw"], rtol=1e-10, equal_nan=False)
    np.testing.assert_allclose(both["p_holm_y"], both["p_holm_x"], rtol=1e-10, equal_nan=False)


def test_blanks_rank_last_on_their_case_with_no_fill_value(samples):
    given = arguments(samples, "lnq2023_assd", "ASSD", "rank_then_mean") | {"missing": None}
    board = by_method(rank_table(**given, resamples=2)["leaderboard"])
    theirs = read(samples, "lnq2023_assd", "rankings_by_na_treat.csv").query(
        "na_treat == 'none' and method == 'rank_then_mean' and ties == 'min'"
    )
    assert board["mean_rank"].to_dict() == pytest.approx(
        theirs.set_index("algorithm")["aggregate"].to_dict()
    )
    assert board["missing"].sum() == 16


@pytest.mark.parametrize("scheme", SCHEMES)
def test_consensus(samples, scheme):
    folder = "brats_africa_dice"
    boards = {
        task: rank_table(**arguments(samples, folder, task, scheme), resamples=2)["leaderboard"]
        for task in ("ET", "TC", "WT")
    }
    ours = by_method(consensus(boards))
    theirs = (
        read(samples, folder, "consensus.csv").query("method == @scheme").set_index("algorithm")
    )
    assert ours["rank"].to_dict() == theirs["rank"].to_dict()
    assert ours["mean_rank"].to_dict() == pytest.approx(theirs["value"].to_dict())


@pytest.mark.parametrize(
    ("folder", "task", "scheme"),
    [*((*task, "mean_then_rank") for task in TASKS), (*TASKS[0], "median_then_rank")],
)
def test_stability_when_its_draws_are_replayed(samples, folder, task, scheme):
    field = read_field(**arguments(samples, folder, task, scheme))
    draws = read(samples, folder, f"bootstrap_draws_{task}.csv.gz")[field.sheet.cases["case"]]
    patients = Patients(field.sheet.group)
    engine = Engine(field, patients, [field.rule], field.shown)
    replayed = engine.run([draws.to_numpy(float)])
    standings = Standings(field, patients, engine.observed(), replayed)
    tables = alternative_tables(standings)

    def theirs(name):
        table = read(samples, folder, f"bootstrap_{name}", task)
        return table[table["method"] == scheme]

    replicates = theirs("replicates.csv.gz")
    np.testing.assert_array_equal(replayed.ranks[field.rule].T, replicates[field.ranked])
    np.testing.assert_allclose(tables["tau"]["tau"], replicates["tau"], atol=1e-14)
    shares = stability(standings).set_index(["method", "rank"])["share"]
    counts = theirs("rank_frequencies.csv").set_index(["algorithm", "rank"])["count"]
    assert shares.to_dict() == (counts / 1000).to_dict()
    np.testing.assert_allclose(
        tables["agreement"][["mean", "median", "q25", "q75", "undefined"]].iloc[0],
        theirs("tau.csv")[["mean", "median", "q25", "q75", "n_undefined"]].iloc[0],
        atol=1e-14,
    )


def test_fetas_published_ranks_give_its_final_order(samples):
    published = pd.read_csv(samples / "published" / "feta_segmentation.csv").set_index("team")
    # The site's ranks have no ties, so ranking them again leaves them as they are.
    ranks = published[["dice_rank", "hd95_rank", "vs_rank", "euler_rank"]]
    rows = ranks.melt(var_name="metric", ignore_index=False).reset_index(names="method")
    board = by_method(rank_table(rows.assign(case="all"), lower_is_better=True)["leaderboard"])
    assert board["rank"].to_dict() == published["final_rank"].to_dict()
    assert board["mean_rank"].to_dict() == published["mean_rank"].to_dict()
