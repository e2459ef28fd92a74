"""Cases, patients and pictures that lie on two sides of a split.

Rows here have a `group` that joins all relatives, the `patient` as the data gives it, a `picture`
that copies share, and a `label`. A case that lacks a file counts too: others may well have it.
"""

from collections.abc import Iterator

import pandas as pd

from medpodium.audit.findings import Finding, Severity
from medpodium.config.tasks import AnyTask, Classification
from medpodium.io.errors import InputError

# Of related cases, only those on the side that comes first here are used.
_SIDES = {"test": 0, "cv": 0, "val": 1, "train": 2}


def drop_relisted(
    cases: pd.DataFrame, name: str, task: AnyTask
) -> tuple[pd.DataFrame, list[Finding]]:
    """Keep one row of a case that several splits list: the one that is scored, if any."""
    ordered = _by_side(cases)
    again = ordered["case"].duplicated()
    findings = []
    for row in _beside_first(ordered, "case")[again].itertuples():
        if row.split == row.other_split:
            where, outcome = "listed twice", "is used once"
        else:
            where = f"in both the {row.other_split} and the {row.split} set"
            outcome = "is dropped from the latter"
        if isinstance(task, Classification) and row.label != row.other_label:
            raise InputError(f"Task '{name}': '{row.case}' is {where}, with different labels.")
        detail = f"The case is {where}, and {outcome}."
        findings.append(Finding("shared_case", _severity(row), name, row.case, "", detail))
    return ordered[~again].sort_index(), findings


def leaked(cases: pd.DataFrame) -> pd.Series:
    """Which cases have a relative, in their own task, on a side that comes before their own."""
    side = cases["split"].map(_SIDES)
    return side > side.groupby([cases["task"], cases["group"]]).transform("min")


def leaked_tests(cases: pd.DataFrame, findings: pd.DataFrame, name: str) -> set[str]:
    """A task's test cases whose group is in its train or val set, from the audit's two tables.

    Unused rows count, since outside methods had them. So does a row that `drop_relisted` took out.
    """
    own, found = cases[cases["task"] == name], findings[findings["task"] == name]
    relisted = found["case"][(found["check"] == "shared_case") & (found["severity"] == "error")]
    learnt = own["group"][(own["split"].map(_SIDES) > 0) | own["case"].isin(relisted)]
    return set(own["case"][(own["split"] == "test") & own["group"].isin(learnt)])


def duplicates(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """Report the copies among one task's cases, and those whose labels disagree."""
    for pair in _copies(cases).itertuples():
        if pair.crosses:
            outcome = (
                f"in the {pair.other_split} set, so this case is dropped from the {pair.split} set"
            )
        else:
            outcome = "in both cases, so they count as one patient"
        names = (name, pair.case, pair.other_case)
        yield Finding("near_duplicate", _severity(pair), *names, f"The same image is {outcome}.")
        if pair.label != pair.other_label:
            yield Finding("label_conflict", "error", *names, "The same image has two labels.")


def shared_patients(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """Explain each leaked case, unless a copy of its own picture does."""
    copies, ordered = _copies(cases), _by_side(cases)
    unexplained = leaked(cases) & ~cases["case"].isin(copies["case"][copies["crosses"]])
    direct = _beside_first(ordered, "patient").loc[cases.index[unexplained]]
    linked = _beside_first(ordered, "group").loc[direct.index]
    for own, other in zip(direct.itertuples(), linked.itertuples(), strict=True):
        if own.other_side == other.other_side:
            row, cause = own, f"Patient {own.patient} is also in"
        else:
            row, cause = other, "Through other cases, it shares a patient with one in"
        detail = (
            f"{cause} the {row.other_split} set, so this case is dropped from the {row.split} set."
        )
        yield Finding("shared_patient", _severity(row), name, row.case, row.other_case, detail)


def cross_task(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """One finding for each test case of a task whose group another task learns from."""
    tested = cases[(cases["task"] == name) & (cases["split"] == "test")]
    others = cases[(cases["task"] != name) & cases["group"].isin(tested["group"])]
    learnt = others[(others["split"] != "test") & ~leaked(others)]
    places: dict[str, list[tuple[str, list[str]]]] = {}
    for (group, task, split), kin in (
        learnt.groupby(["group", "task", "split"])["case"].agg(list).items()
    ):
        places.setdefault(group, []).append((f"the {split} set of {task}", kin))
    for case, group in zip(tested["case"], tested["group"], strict=True):
        if found := places.get(group):
            itself = all(case in kin for _, kin in found)
            other = "" if itself else min(min(kin) for _, kin in found if case not in kin)
            who = "This test case" if itself else "This test case, its patient or its picture"
            detail = f"{who} is in {' and '.join(place for place, _ in found)}."
            yield Finding("cross_task", "warning", name, case, other, detail)


def _copies(cases: pd.DataFrame) -> pd.DataFrame:
    """Each copy among these cases, beside the one of its picture that lies on the first side."""
    repeated = cases[(cases["picture"] != "") & cases["picture"].duplicated(keep=False)]
    pairs = _beside_first(_by_side(repeated), "picture")
    pairs = pairs[pairs["case"] != pairs["other_case"]]
    return pairs.assign(crosses=pairs["side"] > pairs["other_side"])


def _by_side(cases: pd.DataFrame) -> pd.DataFrame:
    """The scored side first, and within a side the cases that have their files."""
    sided = cases.assign(side=cases["split"].map(_SIDES))
    return sided.sort_values(["side", "reason", "case"], kind="stable")


def _beside_first(ordered: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each row, with the first one that has the same `key` in the columns `other_*`."""
    first = ordered.groupby(key)[["case", "split", "side", "label"]].transform("first")
    return ordered.join(first.add_prefix("other_"))


def _severity(pair: pd.Series) -> Severity:
    if pair.side == pair.other_side:
        return "info"
    return "error" if pair.other_split == "test" else "warning"
