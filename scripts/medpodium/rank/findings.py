"""What a reader should know about the methods before trusting their scores."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import combinations

import numpy as np
import pandas as pd

from medpodium.rank.field import Finding
from medpodium.rank.frames import stack
from medpodium.rank.sheet import DOES_NOT_APPLY, STATUSES, Sheet
from medpodium.rank.standings import Standings

FEW_PATIENTS = 20
_EMPTY = [STATUSES.index("empty_prediction"), STATUSES.index("both_empty")]


def failure_table(standings: Standings) -> pd.DataFrame:
    """How many of each method's cases have each status other than `ok`, on any label."""
    status = standings.field.sheet.status
    cases = [(status == code).any(axis=1).sum(axis=1) for code in range(len(STATUSES))]
    rows = (
        (name, STATUSES[code], cases[code][method])
        for method, name in standings.methods()
        for code in range(1, len(STATUSES))
        if cases[code][method]
    )
    return stack("method status cases", rows)


def finding_table(standings: Standings) -> pd.DataFrame:
    return stack("check method other detail", [*_findings(standings), *standings.field.notes])


def _findings(standings: Standings) -> Iterator[Finding]:
    sheet, patients = standings.field.sheet, standings.patients.count
    if patients <= FEW_PATIENTS:
        detail = (
            f"With {FEW_PATIENTS} patients or fewer (here {patients}), intervals are too narrow."
        )
        yield "few_patients", "", "", detail
    usable = ~sheet.failed & (sheet.status != DOES_NOT_APPLY)
    by_digest: dict[bytes, list[str]] = {}
    for method, name in standings.methods():
        if not usable[method].any():
            yield "all_failed", name, "", "It has no usable prediction."
            continue
        by_digest.setdefault(_digest(sheet, method), []).append(name)
        if _is_constant(sheet, method, usable[method]):
            yield "constant", name, "", "It gives one answer for every case."
        yield from _class_findings(standings, method, name)
        if _is_below_chance(standings, method, usable[method]):
            detail = "Its AUROC is clearly under 0.5. Is its probability that of the other class?"
            yield "auroc_below_chance", name, "", detail
    same = "predictions" if "predicted" in sheet.values else "scores"
    for names in by_digest.values():
        for name, other in combinations(names, 2):
            yield "identical", name, other, f"They have the same {same} on every case."


def _class_findings(standings: Standings, method: int, name: str) -> Iterator[Finding]:
    field = standings.field
    if field.answers is None:
        return
    if (field.answers.predicted[method] == field.answers.truth).all():
        detail = "It is right on every case, so its intervals have no width. Has it seen the truth?"
        yield "perfect", name, "", detail
    if "auroc" in field.rule.rank_by and np.isnan(standings.observed.scores["auroc"][method, 0]):
        yield "no_probabilities", name, "", "It has no AUROC, so it ranks last on that."


def _digest(sheet: Sheet, method: int) -> bytes:
    digest = sha256()
    for name in ["predicted"] if "predicted" in sheet.values else sheet.values:
        digest.update(np.nan_to_num(sheet.values[name][method] + 0.0, nan=np.inf).tobytes())
    return digest.digest()


def _is_constant(sheet: Sheet, method: int, usable: np.ndarray) -> bool:
    if usable.any(axis=0).sum() < 2:
        return False
    if "predicted" not in sheet.values:
        return bool(np.isin(sheet.status[method][usable], _EMPTY).all())
    answers = zip(sheet.values["predicted"][method], usable, strict=True)
    return all(len(np.unique(values[kept])) <= 1 for values, kept in answers)


def _is_below_chance(standings: Standings, method: int, usable: np.ndarray) -> bool:
    """Whether 97.5% of resamples give a lower AUROC than guessing would, with the same failures."""
    answers, areas = standings.field.answers, standings.resampled.scores.get("auroc")
    if answers is None or areas is None or np.isnan(areas[method]).all():
        return False
    sides = (answers.truth == number for number in np.unique(answers.truth))
    chance = np.mean([usable[0, side].mean() * usable[0, ~side].mean() / 2 for side in sides])
    return bool(np.nanquantile(areas[method], 0.975) < chance)
