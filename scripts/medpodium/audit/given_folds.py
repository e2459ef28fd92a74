"""Folds that come with the data. They stay as they are, since outside methods trained on them."""

from collections.abc import Iterator

import pandas as pd

from medpodium.audit.findings import Finding
from medpodium.io.nnunet import KEPT_FROM


def adopt(cases: pd.DataFrame, inventory: pd.DataFrame) -> pd.DataFrame:
    """The cases in their folds, each also kept from every fold that scores one of its group."""
    folds = inventory["fold"]
    of_group = folds.groupby(cases["group"]).agg(" ".join).to_dict()
    kept_from = [
        " ".join(sorted({*given.split(), *of_group[group].split()} - {fold}, key=int))
        for given, group, fold in zip(inventory[KEPT_FROM], cases["group"], folds, strict=True)
    ]
    split = (folds == "").map({True: "train", False: "cv"})
    return cases.assign(split=split, fold=folds, **{KEPT_FROM: kept_from})


def findings(cases: pd.DataFrame, name: str) -> Iterator[Finding]:
    """Name each case that no fold scores, and each with a relative outside its own fold."""
    for case in cases["case"][cases["fold"] == ""]:
        detail = "No fold validates on this case, so it is not scored."
        yield Finding("no_fold", "warning", name, case, "", detail)
    straddles = cases.groupby("group")["fold"].transform("nunique") > 1
    for _, group in cases[straddles].groupby("group"):
        rows = list(group.drop_duplicates("fold").itertuples())
        for row in group[group["fold"] != ""].itertuples():
            other = next(each for each in rows if each.fold != row.fold)
            same = "image" if row.picture and row.picture == other.picture else "patient"
            detail = (
                f"This case is in fold {row.fold}, and the same {same} also outside it. A method "
                "trained on these folds may have seen it. Baselines trained here have not."
            )
            yield Finding("across_folds", "error", name, row.case, other.case, detail)
