import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from medpodium.phantoms.teams import TEAMS, submit_lengths, submit_probabilities, trace


@settings(max_examples=15)
@given(st.lists(st.integers(0, 1), min_size=20, max_size=80), st.integers(0, 1000))
def test_careful_errs_and_hasty_errs_far_more(tmp_path_factory, labels, seed):
    folder = tmp_path_factory.mktemp("teams")
    truth = pd.Series(labels, [f"c{n}" for n in range(len(labels))])
    submit_probabilities(np.random.default_rng(seed), truth.to_dict(), folder)
    wrong = {}
    for team in ("careful", "hasty"):
        probability = pd.read_csv(folder / f"{team}.csv", index_col="case")["probability"]
        assert probability.between(0, 1).all()
        wrong[team] = ((probability >= 0.5) != truth).mean()
    assert 0 < wrong["careful"] <= 0.1
    assert 0.2 < wrong["hasty"] < 0.35


def test_a_broken_table_lacks_one_case_and_has_one_word(tmp_path):
    lengths = pd.DataFrame({"LCC": [30.0, 31, 32], "HV": [10.0, 11, 12]}, ["a", "b", "c"])
    submit_lengths(np.random.default_rng(0), lengths, tmp_path)
    table = pd.read_csv(tmp_path / "broken.csv", index_col="case")
    assert (list(table.index), list(table)) == (["b", "c"], ["LCC", "HV"])
    assert table.notna().all(axis=None)
    assert table.apply(pd.to_numeric, errors="coerce").isna().sum(axis=None) == 1


def test_outlines_are_close_for_the_careful_and_loose_for_the_hasty():
    disc = np.hypot(*np.indices((100, 100)) - 50) < 15
    rng = np.random.default_rng(0)

    def dice(mask):
        return 2 * (mask & disc).sum() / (mask.sum() + disc.sum())

    mean = {team.name: np.mean([dice(trace(rng, disc, team)) for _ in range(20)]) for team in TEAMS}
    assert 0.9 < mean["careful"] < 1
    assert abs(mean["broken"] - mean["careful"]) < 0.02
    assert mean["hasty"] < mean["careful"] - 0.05
