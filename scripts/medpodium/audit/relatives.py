"""Which cases show one picture, and which therefore belong to one patient."""

import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from medpodium.io.digests import ABSENT, UNREADABLE


def pictures_of(cases: pd.DataFrame, copies: pd.DataFrame, skipped: pd.DataFrame) -> pd.Series:
    """For each row a name that its image shares with its copies, and with theirs.

    It is empty where there is nothing to see, so that failed exports do not make relatives.
    """
    void = [ABSENT, UNREADABLE, *skipped["image_digest"][skipped["fault"] != "plain_image"]]
    digests = cases["image_digest"].mask(cases["image_digest"].isin(void), "")
    return _joined(digests, copies["image_digest"], copies["other_digest"], preferred=digests[:0])


def join_groups(cases: pd.DataFrame, pictures: pd.Series) -> pd.Series:
    """Each row's group, once patients who share a case or a picture are taken for one."""
    groups, seen = cases["group"], pictures != ""
    same_case = groups.groupby(cases["case"]).transform("first")
    same_picture = groups[seen].groupby(pictures[seen]).transform("first")
    first, second = pd.concat([groups, groups[seen]]), pd.concat([same_case, same_picture])
    # A patient's id makes a better name for the whole than a case's.
    return _joined(groups, first, second, preferred=groups[groups != cases["case"]])


def _joined(
    names: pd.Series, first: pd.Series, second: pd.Series, preferred: pd.Series
) -> pd.Series:
    """For each name the least of those that the pairs link it to, a `preferred` one if any is."""
    known = pd.Index(pd.concat([preferred.sort_values(), names.sort_values()]).unique())
    ends = known.get_indexer(first), known.get_indexer(second)
    links = coo_array(([True] * len(first), ends), shape=(len(known), len(known)), dtype=bool)
    _, families = connected_components(links, directed=False)
    return names.map(known.to_series().groupby(families).transform("first"))
