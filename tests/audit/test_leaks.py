import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medpodium.io.errors import InputError
from support.auditing import OUTLINING, SORTING, audited, dropped, row, said

TWO_TASKS = {"t": SORTING, "u": SORTING}


def test_a_patient_is_kept_only_on_the_first_of_test_val_and_train():
    rows = [row(split, split, group="p") for split in ("train", "val", "test")]
    rows += [row("v", "val", group="q"), row("w", "train", group="q"), row("x", "train")]
    cases, findings = audited(rows)
    assert dropped(cases) == {"train": "leak", "val": "leak", "w": "leak"}
    assert said(findings, "shared_patient") == [
        ("error", "train", "test"),
        ("error", "val", "test"),
        ("warning", "w", "v"),
    ]


def test_identical_files_and_near_copies_leak_alike():
    rows = [row("a", "train", image_digest="#z"), row("b", "train", truth="1"), row("z", "test")]
    cases, findings = audited(rows, [("b", "z")])
    assert dropped(cases) == {"a": "leak", "b": "leak"}
    assert said(findings, "near_duplicate") == [("error", "a", "z"), ("error", "b", "z")]
    assert said(findings, "label_conflict") == [("error", "b", "z")]
    assert said(findings, "shared_patient") == []


def test_copies_on_one_side_are_kept_under_the_patients_id():
    rows = [row("a", "train"), row("b", "train", group="zed"), row("c", "test")]
    cases, findings = audited(rows, [("a", "b")])
    assert cases["group"].tolist() == ["zed", "zed", "c"]
    assert cases["used"].all()
    assert said(findings, "near_duplicate") == [("info", "b", "a")]


def test_a_control_that_copies_a_case_with_a_mask_is_a_conflict():
    rows = [row(case, "test", truth=f"{case}.png", truth_digest=case) for case in "ab"]
    rows.append(row("c", "test", truth="blank:9x9"))
    _, findings = audited(rows, [("a", "b"), ("b", "c")], tasks={"t": OUTLINING})
    assert said(findings, "label_conflict") == [("error", "c", "a")]


@pytest.mark.parametrize("lacking", ["image_digest", "truth_digest"])
def test_a_test_case_that_lacks_a_file_still_keeps_its_patient_out_of_training(lacking):
    rows = [row("a", "train", group="p"), row("b", "test", group="p", **{lacking: ""})]
    cases, findings = audited([*rows, row("c", "test")])
    assert dropped(cases) == {"a": "leak", "b": "missing_file"}
    assert said(findings, "shared_patient") == [("error", "a", "b")]


def test_a_link_holds_through_a_case_of_a_task_that_is_not_run():
    rows = [row("a", "train", group="p"), row("b", "train", group="p", task="u"), row("c", "test")]
    cases, findings = audited(rows, [("b", "c")])
    assert dropped(cases) == {"a": "leak"}
    assert findings["detail"][0].startswith("Through other cases")


@pytest.mark.parametrize("digest", ["#a", ""])
def test_a_case_on_two_sides_never_trains(digest):
    rows = [row("a", "train"), row("a", "test", image_digest=digest), row("b", "test")]
    cases, findings = audited(rows)
    assert cases["split"].tolist() == ["test", "test"]
    assert said(findings, "shared_case") == [("error", "a", "")]


def test_a_case_listed_twice_is_in_one_fold_once():
    cases, findings = audited([row("a", "train"), row("a", "test")], evaluation="cross_validation")
    assert cases["used"].tolist() == [True]
    assert said(findings, "shared_case") == [("info", "a", "")]


def test_a_case_with_two_labels_stops_the_run():
    with pytest.raises(InputError, match="'a' is in both the test and the train set, with diff"):
        audited([row("a", "train"), row("a", "test", truth="1")])


@pytest.mark.parametrize(
    ("fault", "leaks"), [("blank_image", False), ("unreadable_image", False), ("plain_image", True)]
)
def test_identical_files_that_show_nothing_join_nobody(fault, leaks):
    rows = [row("a", "train", image_digest="x"), row("b", "test", image_digest="x")]
    cases, findings = audited(rows, skipped=[("x", fault, "is damaged")])
    assert cases["used"].tolist() == [not leaks, True]
    assert [case for _, case, _ in said(findings, fault)] == ["a", "b"]


def test_one_case_in_two_tasks_is_no_finding():
    rows = [row(f"c{n}", task=task, truth=str(n % 2)) for n in range(4) for task in "tu"]
    _, findings = audited(rows, tasks=TWO_TASKS, evaluation="cross_validation", folds=2)
    assert findings.empty


def test_each_test_case_that_another_task_learns_from_is_named_once():
    rows = [row(case, "test") for case in "abc"]
    rows += [row("a", "train", task="u"), row("a", "val", task="v"), row("c", "test", task="u")]
    rows += [row("copy", "train", task="u"), row("kin", "train", task="u", group="c")]
    cases, findings = audited(rows, [("b", "copy")])
    assert said(findings, "cross_task") == [("warning", "a", ""), ("warning", "b", "copy")]
    details = findings["detail"][findings["check"] == "cross_task"].tolist()
    assert details[0] == "This test case is in the train set of u and the val set of v."
    assert cases["used"].all()


@settings(max_examples=12)
@given(st.integers(0, 2**31))
def test_just_the_cases_with_a_path_to_an_earlier_side_are_dropped_and_each_is_explained(seed):
    rng, size = np.random.default_rng(seed), 30
    sides, patients = rng.choice(3, size, p=[0.15, 0.15, 0.7]), rng.integers(40, size=size)
    present, pairs = rng.random(size) < 0.9, rng.integers(size, size=(8, 2))
    sides[0], present[0] = 0, True
    rows = [
        row(f"c{n}", ["test", "val", "train"][sides[n]], group=f"p{patients[n]}")
        | {"truth_digest": "-" if present[n] else ""}
        for n in range(size)
    ]
    related = patients[:, None] == patients
    related[pairs[:, 0], pairs[:, 1]] = related[pairs[:, 1], pairs[:, 0]] = True
    reached = np.linalg.matrix_power(related, size)
    leaks = {f"c{n}" for n in range(size) if present[n] and sides[reached[n]].min() < sides[n]}
    cases, findings = audited(rows, [(f"c{one}", f"c{other}") for one, other in pairs])
    assert set(cases["case"][cases["reason"] == "leak"]) == leaks
    explained = set(findings["case"][findings["detail"].str.contains("dropped")])
    assert leaks <= explained <= set(dropped(cases))
