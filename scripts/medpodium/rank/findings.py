"""What a reader should know about the methods before trusting their scores."""

from collections import Counter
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
_DETAILS = {
    "all_failed": "It has no usable prediction.",
    "constant": "It gives one answer for every case.",
    "perfect": "It is right on every case, so its intervals have no width.",
    "no_probabilities": "It has no AUROC, so it ranks last on that.",
    "auroc_below_chance": (
        "Its AUROC is clearly under 0.5. Is its probability that of the other class?"
    ),
}


def failure_table(standings: Standings) -> pd.DataFrame:
    """How many of each method's cases have each status other than `ok`, on any label or run."""
    sheet = standings.field.sheet
    flags = ((sheet.status == code).any(axis=1) for code in range(len(STATUSES)))
    cases = [sheet.runs.largest(each).sum(axis=1) for each in flags]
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
        runs = range(sheet.runs.total)[sheet.runs.of(method)]
        found = Counter(check for run in runs for check in _checks(standings, run, usable[run]))
        for check, count in found.items():
            share = f"In {count} of its {len(runs)} runs: " * (count < len(runs))
            yield check, name, "", share + _DETAILS[check]
        for run in (run for run in runs if usable[run].any()):
            by_digest.setdefault(_digest(sheet, run), []).append(name)
    same = "predictions" if "predicted" in sheet.values else "scores"
    pairs = (pair for names in by_digest.values() for pair in combinations(names, 2))
    counts = dict(zip(sheet.methods, sheet.runs.counts, strict=True))
    for name, other in dict.fromkeys(pairs):
        who = "They have" if counts[name] == counts[other] == 1 else "A run of each has"
        if name == other:
            yield "identical_runs", name, "", f"Two of its runs have the same {same} on every case."
        else:
            yield "identical", name, other, f"{who} the same {same} on every case."


def _checks(standings: Standings, run: int, usable: np.ndarray) -> Iterator[str]:
    field = standings.field
    if not usable.any():
        yield "all_failed"
        return
    if _is_constant(field.sheet, run, usable):
        yield "constant"
    if field.answers is None:
        return
    if (field.answers.predicted[run] == field.answers.truth).all():
        yield "perfect"
    if "auroc" in field.rule.rank_by and np.isnan(standings.observed.run_scores["auroc"][run, 0]):
        yield "no_probabilities"
    if _is_below_chance(standings, run, usable):
        yield "auroc_below_chance"


def _digest(sheet: Sheet, run: int) -> bytes:
    digest = sha256()
    for name in ["predicted"] if "predicted" in sheet.values else sheet.values:
        digest.update(np.nan_to_num(sheet.values[name][run] + 0.0, nan=np.inf).tobytes())
    return digest.digest()


def _is_constant(sheet: Sheet, run: int, usable: np.ndarray) -> bool:
    if usable.any(axis=0).sum() < 2:
        return False
    if "predicted" not in sheet.values:
        return bool(np.isin(sheet.status[run][usable], _EMPTY).all())
    answers = zip(sheet.values["predicted"][run], usable, strict=True)
    return all(len(np.unique(values[kept])) <= 1 for values, kept in answers)


def _is_below_chance(standings: Standings, run: int, usable: np.ndarray) -> bool:
    """Whether 97.5% of resamples give a lower AUROC than guessing would, with the same failures."""
    answers, areas = standings.field.answers, standings.resampled.run_scores.get("auroc")
    if answers is None or areas is None or np.isnan(areas[run]).all():
        return False
    sides = (answers.truth == number for number in np.unique(answers.truth))
    chance = np.mean([usable[0, side].mean() * usable[0, ~side].mean() / 2 for side in sides])
    return bool(np.nanquantile(areas[run], 0.975) < chance)
