"""What a task's ranking makes of leaks and of teams."""

import numpy as np
import pandas as pd
import pytest

from medpodium.audit.findings import tabulate
from medpodium.audit.leaks import leaked_tests
from medpodium.config.tasks import Segmentation
from medpodium.io.digests import ABSENT
from medpodium.io.tables import write_table
from medpodium.rank.stage import gather, rank_task
from support.auditing import SORTING, audited, row
from support.ranking import by_method, mask_tables

NAN = np.nan
TASK = Segmentation(labels={1: "a"}, rank_by="hd", metrics="hd", empty_is_failure=True)


def ranked(values, learnt=(), teams=(), skipped=()):
    """The patients of the cases at the places `learnt` also have a training case."""
    scores, truth, cases = mask_tables({name: {"hd_px": each} for name, each in values.items()})
    dropped = cases.iloc[list(learnt)].assign(case="dropped", split="train", used=False)
    cases = pd.concat([cases.assign(split="test", used=True), dropped], ignore_index=True)
    ranking = {"task": TASK.model_dump(), "unranked": [], "subgroups": [], "made_up": False}
    ranking |= {"teams": teams, "skipped": skipped, "seed": 0, "resamples": 20}
    return rank_task("t", ranking, scores, truth, cases.assign(task="t"), tabulate([]))


def test_a_test_case_is_leaked_by_its_copy_its_patient_or_itself_within_its_task():
    tested = ["copied", "copied too", "patient", "sibling", "itself", "lost", "other task", "clean"]
    groups = {"patient": "P", "sibling": "P", "lost": "Q"}
    rows = [row(case, "test", group=groups.get(case, case)) for case in tested]
    rows += [row("copy", "train"), row("visit", "val", group="P"), row("itself", "train")]
    rows += [row("no file", "train", group="Q", image_digest=ABSENT), row("clean", "test")]
    rows += [row("other task", "train", task="u"), row("x", "test", task="u"), row("y", "train")]
    copies = [("copy", "copied"), ("copy", "copied too")]
    cases, findings = audited(rows, copies, tasks={"t": SORTING, "u": SORTING})
    assert leaked_tests(cases, findings, "t") == set(tested[:6])
    assert leaked_tests(cases, findings, "u") == set()


def test_the_leaderboard_keeps_leaked_cases_and_a_second_one_does_not():
    tables = ranked({"learnt": [0, 0, 4, 6], "honest": [9, 9, 3, 1]}, learnt=[0, 1])
    assert by_method(tables["leaderboard"])["hd_px"].to_dict() == {"learnt": 2.5, "honest": 5.5}
    assert tables["summary"].loc[0, ["cases", "leaked"]].tolist() == [4, 2]
    columns = ["method", "rank", "rank_on_all", "hd_px", "hd_px_low", "hd_px_high"]
    assert tables["without_leaks"][columns].to_numpy().tolist() == [
        ["honest", 1, 2, 2, 1, 3],
        ["learnt", 2, 1, 5, 4, 6],
    ]


@pytest.mark.parametrize("learnt", [[], [0, 1]])
def test_with_no_case_leaked_or_all_there_is_no_second_leaderboard(learnt):
    tables = ranked({"a": [1, 2]}, learnt)
    assert tables["without_leaks"].empty
    assert tables["summary"]["leaked"].item() == len(learnt)


def test_a_failed_team_is_listed_and_moves_nobody():
    values = {"a": [1, NAN, 2], "b": [3, 1, 1]}
    alone = ranked(values, teams=["a", "b"])
    joined = ranked(values | {"=0": [NAN] * 3}, teams=["=0", "a", "b"], skipped=["{x}"])
    pd.testing.assert_frame_equal(joined["leaderboard"][:2], alone["leaderboard"])
    for name in ("stability", "significance", "ranks", "alternatives", "case_ranks"):
        pd.testing.assert_frame_equal(joined[name], alone[name])
    last = joined["leaderboard"].iloc[2]
    assert [last["method"], last["status"], pd.isna(last["rank"])] == ["=0", "failed", True]
    statuses = {"=0": "failed", "a": "scored", "b": "scored", "{x}": "skipped"}
    assert dict(joined["teams"].to_numpy()) == statuses


def test_every_team_may_fail():
    board = ranked({"a": [NAN, NAN], "b": [NAN, NAN]}, [0], teams=["a", "b"])["leaderboard"]
    assert board["status"].tolist() == ["failed", "failed"]
    assert board["rank"].isna().all()


def test_gathered_tables_tell_runs_apart_where_there_are_any(tmp_path):
    paths = [tmp_path / name for name in "xyz"]
    for path, cases in zip(paths, (["1", "2"], [], ["3"]), strict=True):
        write_table(pd.DataFrame({"case": cases}), path)
    rows = gather(["b", "b", "a"], ["0", "1", ""], paths).to_numpy().tolist()
    assert rows == [["b", "0", "1"], ["b", "0", "2"], ["a", "", "3"]]
    assert list(gather(["a", "b", "c"], ["", "", ""], paths)) == ["method", "case"]
