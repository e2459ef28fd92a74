"""Cases, patients and pictures that lie on two sides of a split."""

from collections.abc import Iterator

import pandas as pd

from medpodium.audit.findings import Finding, Severity
from medpodium.config.tasks import AnyTask, Classification
from medpodium.io.digests import ABSENT, UNREADABLE
from medpodium.io.errors import InputError

# Of related cases, only those on the side that comes first here are used.
_SIDES = {"test": 0, "cv": 0, "val": 1, "train": 2}


def find_copies(cases: pd.DataFrame) -> pd.DataFrame:
    """Pairs `case, other_case` whose image files are the same, byte for byte."""
    images = cases[~cases["image_digest"].isin([ABSENT, UNREADABLE])]
    images = images[["case", "image_digest"]].drop_duplicates().sort_values("case")
    first = images.groupby("image_digest")["case"].transform("first")
    pairs = pd.DataFrame({"case": images["case"], "other_case": first}, dtype=str)
    return pairs[pairs["case"] != pairs["other_case"]]


def join_groups(cases: pd.DataFrame, copies: pd.DataFrame) -> pd.Series:
    """Each row's group, once patients who share a case or a picture are taken for one."""
    links = cases[["case", "group"]].drop_duplicates()
    group_of = links.drop_duplicates("case").set_index("case")["group"]
    pairs = [
        *links.assign(case=links["case"].map(group_of)).query("case != group").to_numpy(),
        *zip(copies["case"].map(group_of), copies["other_case"].map(group_of), strict=True),
    ]
    named = set(links["group"][links["group"] != links["case"]])
    parent: dict[str, str] = {}

    def root(group: str) -> str:
        while group in parent:
            group = parent[group]
        return group

    for pair in pairs:
        # A patient's id makes a better name for the whole than a case's.
        kept, *joined = sorted(set(map(root, pair)), key=lambda group: (group not in named, group))
        parent.update(dict.fromkeys(joined, kept))
    return cases["group"].map({group: root(group) for group in parent}).fillna(cases["group"])


def drop_relisted(
    cases: pd.DataFrame, name: str, task: AnyTask
) -> tuple[pd.DataFrame, list[Finding]]:
    """Keep one row of a case that several splits list: the one that is scored, if any."""
    precedence = cases["split"].map(_SIDES) + len(_SIDES) * (cases["reason"] != "")
    ordered = cases.loc[precedence.sort_values(kind="stable").index]
    again = ordered["case"].duplicated()
    kept, findings = ordered[~again].set_index("case"), []
    for row in ordered[again].itertuples():
        own = kept.loc[row.case]
        both = f"both the {own['split']} and the {row.split} set"
        if isinstance(task, Classification) and own["truth"] != row.truth:
            raise InputError(f"Task '{name}': '{row.case}' is in {both}, with different labels.")
        detail = f"The case is in {both}, and is dropped from the latter."
        findings.append(Finding("shared_case", _severity(own["split"]), name, row.case, "", detail))
    return ordered[~again].sort_index(), findings


def leaked(cases: pd.DataFrame) -> pd.Series:
    """Which of one task's cases have a relative on a side that comes before their own."""
    side = cases["split"].map(_SIDES)
    return side > side.groupby(cases["group"]).transform("min")


def shared_patients(cases: pd.DataFrame, name: str, copies: pd.DataFrame) -> Iterator[Finding]:
    """Explain each leaked case, unless a copy of its own picture does."""
    first = cases[~leaked(cases)].drop_duplicates("group").set_index("group")
    explained = {pair.case for pair in _copies_within(cases, copies).itertuples() if pair.crosses}
    for row in cases[leaked(cases) & ~cases["case"].isin(explained)].itertuples():
        other = first.loc[row.group]
        detail = (
            f"Patient {row.group} is also in the {other['split']} set, "
            f"so this case is dropped from the {row.split} set."
        )
        severity = _severity(other["split"])
        yield Finding("shared_patient", severity, name, row.case, other["case"], detail)


def duplicates(
    cases: pd.DataFrame, name: str, task: AnyTask, copies: pd.DataFrame
) -> Iterator[Finding]:
    """Report the copies among one task's cases, and those whose labels disagree."""
    for pair in _copies_within(cases, copies).itertuples():
        names = (name, pair.case, pair.other_case)
        if pair.crosses:
            detail = (
                f"The same image is in the {pair.other_split} set, "
                f"so this case is dropped from the {pair.split} set."
            )
            yield Finding("near_duplicate", _severity(pair.other_split), *names, detail)
        else:
            detail = "The two have the same image, so they count as one patient."
            yield Finding("near_duplicate", "info", *names, detail)
        if isinstance(task, Classification) and pair.truth != pair.other_truth:
            yield Finding("label_conflict", "error", *names, "The same image has two labels.")


def _copies_within(cases: pd.DataFrame, copies: pd.DataFrame) -> pd.DataFrame:
    """Each copy among these cases, beside the one of its picture that lies on the first side."""
    picture = cases["case"].map(copies.set_index("case")["other_case"].to_dict())
    rows = cases[["case", "split", "truth"]].assign(
        picture=picture.astype(str).fillna(cases["case"]), side=cases["split"].map(_SIDES)
    )
    rows = rows[rows["picture"].duplicated(keep=False)].sort_values(["side", "case"])
    pairs = rows.join(rows.groupby("picture").transform("first").add_prefix("other_"))
    pairs = pairs[pairs["case"] != pairs["other_case"]]
    return pairs.assign(crosses=pairs["side"] > pairs["other_side"])


def _severity(split: str) -> Severity:
    return "error" if split == "test" else "warning"
