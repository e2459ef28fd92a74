"""An organiser's own test set, beside the data that baselines train on."""

import pandas as pd

from medpodium.data.table import RENAMED, below
from medpodium.io.matching import case_key

# With both, the data folder holds two links of these names.
DATA, TEST = "data", "test"


def only_tested(cases: pd.DataFrame) -> pd.DataFrame:
    """A private set's cases. Of one that has splits itself, those of its test split."""
    return cases[cases["split"].isin(["", "test"])].assign(split="test")


def join_sets(public: pd.DataFrame, private: pd.DataFrame) -> pd.DataFrame:
    """One inventory, in which all public cases are for training, or validation if they were."""
    public = public.assign(split=public["split"].where(public["split"] == "val", "train"))
    names = new_names(public["case"], private["case"])
    public["case"] = public["case"].map(names).fillna(public["case"])
    both = pd.concat([below(DATA, public), below(TEST, private)], ignore_index=True)
    return both.fillna("")


def new_names(public: pd.Series, private: pd.Series) -> dict[str, str]:
    """Two sets may each count from 1. Predictions name test cases, so the others give way."""
    tested = set(map(_key, private.unique()))
    taken, names = tested | set(map(_key, public.unique())), {}
    for case in sorted(case for case in public.unique() if _key(case) in tested):
        name = case + RENAMED
        while _key(name) in taken:
            name += RENAMED
        taken.add(_key(name))
        names[case] = name
    return names


def _key(case: str) -> str:
    return case_key(case).casefold()
