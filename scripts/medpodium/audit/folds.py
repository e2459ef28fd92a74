"""Seeded splits that keep each patient whole and spread each class evenly."""

from collections.abc import Sequence
from hashlib import sha256

import pandas as pd


def deal(groups: pd.Series, strata: pd.Series, shares: Sequence[float], seed: int) -> pd.Series:
    """For each row the number of its part, so that every stratum is split close to `shares`.

    Groups are dealt one by one, the largest first, each to the part that is furthest behind on
    the group's strata. The order of rows makes no difference.
    """
    totals = strata.value_counts().to_dict()
    members: dict[str, list[tuple[str, int]]] = {}
    for (group, stratum), count in strata.groupby([groups, strata]).size().items():
        members.setdefault(group, []).append((stratum, count))

    def turn(group: str) -> tuple[int, bytes]:
        size = sum(count for _, count in members[group])
        return -size, sha256(f"{seed} {group}".encode()).digest()

    held = [dict.fromkeys(totals, 0) for _ in shares]
    sizes = [0] * len(shares)

    def fullness(part: int, group: str) -> tuple[float, float]:
        # Half of the newcomers are counted, which rounds each part to its nearest size.
        filled = sum(n * (held[part][s] + n / 2) / totals[s] for s, n in members[group])
        return filled / shares[part], sizes[part] / shares[part]

    parts = {}
    for group in sorted(members, key=turn):
        part = parts[group] = min(range(len(shares)), key=lambda part: fullness(part, group))
        for stratum, count in members[group]:
            held[part][stratum] += count
            sizes[part] += count
    return groups.map(parts)


def strata_of(cases: pd.DataFrame) -> pd.Series:
    """The task with the class, or for masks with whether the case is a control."""
    return cases["task"] + "/" + cases["truth"].where(cases["truth_digest"] == "-", "")
