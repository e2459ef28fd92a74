import numpy as np
import pytest

from medpodium.config.tasks import Segmentation
from medpodium.report.answers import answer, audit_sentence, warnings
from support.ranking import mask_tables

DICE = Segmentation(labels={1: "lesion"}, metrics=["dice"])
BASE = np.linspace(0.5, 0.7, 40)
SWING = np.linspace(-0.2, 0.2, 40)


def task(run, unranked=(), **methods):
    tables = mask_tables({name: {"dice": values} for name, values in methods.items()})
    return run.add("t", DICE, tables, unranked=unranked).load().tasks[0]


def said(results):
    _, verdict, text = answer(results)
    return verdict, text.striptags()


def test_a_method_that_is_better_on_every_case_wins(run):
    assert said(task(run, a=BASE, b=BASE + 0.2, c=BASE - 0.1)) == (
        "Clear winner",
        "b leads with Dice 0.800, against 0.600 for a. "
        "The lead is real: it beats every rival (p < 0.001).",
    )


def test_a_lead_on_half_of_the_cases_is_no_win(run):
    verdict, text = said(task(run, a=BASE, b=BASE + SWING + 0.002, c=BASE - 0.4))
    assert verdict == "Too close to call"
    assert text.startswith("b leads with Dice 0.602, against 0.600 for a. The lead could be chance")
    assert "to beat a (p = " in text


def test_a_leader_that_loses_on_most_patients_is_disputed(run):
    brittle = np.r_[0, 0, BASE[2:] + 0.01]
    verdict, text = said(task(run, steady=BASE, brittle=brittle))
    assert verdict == "Disputed"
    assert text.startswith("steady leads")
    assert text.endswith("it loses to brittle.")


@pytest.mark.parametrize(
    ("unranked", "text"),
    [
        ("", "a and b share first place, with Dice 0.600."),
        ("a", "b is the only ranked method, with Dice 0.600."),
        ("ab", "No method is ranked, so none leads."),
    ],
)
def test_no_winner_is_named_without_a_rival_that_it_beats(run, unranked, text):
    results = task(run, list(unranked), a=BASE, b=BASE)
    assert said(results)[1] == text
    assert warnings(results) == [
        f"{' and '.join(results.methods)}: They have the same scores on every case."
    ]


def test_the_audit_is_told_in_counts(run):
    for case in "xy":
        run.found("shared_patient", "error", "t", case, "z", "Patient P7 is in both.")
    run.found("new_check", "info", "", "x", "", "About x.")
    run.found("missing_file", "warning", "another", "x", "", "Not this task's.")
    assert audit_sentence(task(run, a=BASE).audit) == (
        "Audit: 2 cases from patients in another split; 1 finding of new check."
    )
