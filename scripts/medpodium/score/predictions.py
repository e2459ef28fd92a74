"""Tables of predictions: whose row is whose, and how a case's values become scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.errors import FileError, some
from medpodium.io.folders import is_folder, list_files, stem
from medpodium.io.submitted import TABLE_SUFFIXES
from medpodium.io.tables import is_blank, one_row_each

NO_PREDICTION = "there is no prediction"


def find_table(path: Path) -> Path:
    """The table that `path` is, or the one table in that folder."""
    if not is_folder(path):
        return path
    names = list_files(path, TABLE_SUFFIXES)
    if len(names) != 1:
        found = f"{len(names)}: {some(names)}" if names else "none"
        raise FileError(path, f"should hold one table of predictions (.csv), and holds {found}")
    return path / names[0]


def match_rows(
    table: pd.DataFrame, cases: Sequence[str], path: Path
) -> tuple[pd.DataFrame, list[str]]:
    """The rows that belong to `cases`, with `case` spelt as there, and the ids of the others.

    An id may come with or without a folder and an extension.
    """
    stems = pd.Series(list(cases), [stem(case) for case in cases])
    known = stems[~stems.index.duplicated(keep=False)].to_dict() | {case: case for case in cases}
    matched = pd.Series([known.get(id) or known.get(stem(id)) for id in table["case"]], table.index)
    own = table[matched.notna()]
    spellings = own["case"].groupby(matched).agg(["min", "max"])
    for case, (one, other) in spellings[spellings["min"] != spellings["max"]].iterrows():
        raise FileError(path, f"'{one}' and '{other}' both stand for the case '{case}'")
    rows = one_row_each(own.assign(case=matched.dropna()), ["case"], path)
    return rows, sorted(set(table["case"][matched.isna()]))


def judge(cells: pd.DataFrame, values: pd.DataFrame, expected: str) -> pd.DataFrame:
    """Each row's `status` and `detail`, from its cells and what could be made of them."""
    verdict = pd.DataFrame({"status": "ok", "detail": ""}, cells.index)
    for name in cells:
        lacking = values[name].isna()
        words = cells[name][lacking]
        blank = is_blank(words)
        verdict.loc[lacking, "status"] = np.where(blank, "missing", "unreadable")
        invalid = "'" + words.str[:40] + f"' under '{name}' is not {expected}"
        verdict.loc[lacking, "detail"] = invalid.mask(blank, f"'{name}' is blank")
    return verdict


def with_causes(scores: pd.DataFrame, causes: pd.DataFrame) -> pd.DataFrame:
    """Say why a case is absent, where `causes` knows its `status` and `detail`."""
    explained = (scores["detail"] == NO_PREDICTION) & scores["case"].isin(causes.index)
    for column in ("status", "detail") if explained.any() else ():
        scores[column] = scores[column].mask(explained, scores["case"].map(causes[column]))
    return scores


def as_scores(values: pd.DataFrame, verdict: pd.DataFrame, label: str) -> pd.DataFrame:
    """The long table, from one column for each metric. Both arguments are indexed by case."""
    verdict = verdict.reindex(values.index)
    verdict = verdict.fillna({"status": "missing", "detail": NO_PREDICTION})
    kept = values.astype(float).where(verdict["status"] == "ok", axis="index")
    scores = kept.rename_axis(index="case", columns="metric").stack().rename("value").reset_index()
    scores.insert(1, "label", label)
    return scores.join(verdict, on="case")
