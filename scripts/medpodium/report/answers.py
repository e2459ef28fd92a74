"""The answer for a task: who leads, whether the lead is real, and what the audit found."""

from typing import NamedTuple

from markupsafe import Markup

from medpodium.rank.schemes import ALPHA
from medpodium.report.results import Audit, TaskResults
from medpodium.report.words import listing, number, p_phrase, plural

# What a count of each check's findings is a count of.
_COUNTED = {
    "near_duplicate": ("near-duplicate image", ""),
    "shared_patient": (
        "case from a patient in another split",
        "cases from patients in another split",
    ),
    "shared_case": ("case listed in two splits", "cases listed in two splits"),
    "shared_name": ("training case named like a test case", "training cases named like test cases"),
    "across_folds": (
        "case whose image or patient is also outside its fold",
        "cases whose image or patient is also outside their fold",
    ),
    "no_fold": ("case that no fold scores", "cases that no fold scores"),
    "label_conflict": ("image with two labels", "images with two labels"),
    "cross_task": (
        "test case that another task learns from",
        "test cases that other tasks learn from",
    ),
    "missing_file": ("missing file", ""),
    "unreadable_image": ("unreadable image", ""),
    "blank_image": ("blank image", ""),
    "plain_image": ("image with little detail", "images with little detail"),
    "empty_side": ("empty split or fold", "empty splits or folds"),
    "class_absent": ("class absent from a split or fold", "classes absent from a split or fold"),
}
_UNCOUNTED = {
    "count": "not the official cases or splits",
    "content_not_checked": "no images, so their content was not checked",
}


class Answer(NamedTuple):
    tone: str  # clear, open or none
    verdict: str
    text: Markup


def answer(results: TaskResults) -> Answer:
    ranked, board = results.ranked, results.board
    if not ranked:
        return Answer("none", "Not ranked", Markup("No method is ranked, so none leads."))
    quantity = results.headline
    places = results.places(quantity)
    best, *rest = (number(value, places) for value in board[quantity][ranked])
    score = f"{results.title_of(quantity, inside=True)} {best}"
    leaders = [name for name in ranked if board["rank"][name] == 1]
    if len(ranked) == 1:
        text = Markup("{} is the only ranked method, with {}.").format(_names(leaders), score)
        return Answer("none", "No rival", text)
    if len(leaders) > 1:
        text = Markup("{} share first place, with {}.").format(_names(leaders), score)
        return Answer("open", "Tie", text)
    lead = Markup("{} leads with {}, against {} for {}. ").format(
        _names(leaders), score, rest[0], ranked[1]
    )
    p = results.rows("significance", better=leaders[0]).set_index("worse")["p_holm"]
    if results.summary["winner"]:
        rivals = "its rival" if len(p) == 1 else "every rival"
        bound = p_phrase(p.max(), "≤" if p.min() < p.max() else "=")
        text = lead + f"The lead is real: it beats {rivals} ({bound})."
        return Answer("clear", "Clear winner", text)
    against = results.rows("significance", worse=leaders[0])
    against = against[against["p_holm"] < ALPHA]
    if len(against):
        rivals = listing(list(against["better"]), 3)
        return Answer("open", "Disputed", lead + f"But patient by patient, it loses to {rivals}.")
    level = p[p >= ALPHA]
    bound = p_phrase(level.min(), "≥" if level.min() < level.max() else "=")
    doubt = (
        f"The lead could be chance: it is not shown to beat {listing(list(level.index), 3, 'or')}"
    )
    return Answer("open", "Too close to call", lead + f"{doubt} ({bound}).")


def _names(names: list[str]) -> Markup:
    return Markup("<strong>{}</strong>").format(listing(names, 3))


def failure_sentence(results: TaskResults) -> str:
    """Which methods' predictions are partly missing or broken, if any."""
    teams = results.teams_that("failed")
    failed = results.board["missing"][results.board["missing"] > 0].drop(teams)
    counts = [f"{name} ({plural(count, 'case')})" for name, count in failed.items()]
    lists = {
        "Failed altogether, and not ranked": teams,
        "Missing or broken, and scored as the worst outcome": counts,
    }
    return " ".join(f"{what}: {listing(names, 3)}." for what, names in lists.items() if names)


def audit_sentence(audit: Audit) -> str:
    if not audit.counts:
        return "Audit: no findings."
    found = "; ".join(_finding(check, count) for check, count in audit.counts.items())
    dropped = (
        f" {plural(audit.dropped, 'leaked case')} dropped from training." if audit.dropped else ""
    )
    return f"Audit: {found}.{dropped}"


def _finding(check: str, count: int) -> str:
    if check in _UNCOUNTED:
        return _UNCOUNTED[check]
    if check in _COUNTED:
        return plural(count, *_COUNTED[check])
    return f"{plural(count, 'finding')} of {check.replace('_', ' ')}"


def warnings(results: TaskResults) -> list[str]:
    """What a reader must know before trusting the leaderboard."""
    notes = list(results.task.caveats) if results.task else []
    if results.summary["protocol"] == "custom":
        notes.append("This run changed the ranking protocol, so it is not the benchmark's own.")
    if results.definition.get("evaluation") == "holdout":
        seed = f"{results.summary['seed']:.0f}"
        notes.append(f"The test set is a draw with seed {seed}, not an official list.")
    if skipped := results.teams_that("skipped"):
        notes.append(f"Skipped this task, and so not on its leaderboard: {listing(skipped, 200)}.")
    findings = results.tables["findings"]
    for (_, detail), alike in findings.groupby(["check", "detail"], sort=False):
        names = [
            listing([name for name in pair if name]) for pair in alike[["method", "other"]].values
        ]
        shown = "; ".join(names[:5]) + (f"; and {len(names) - 5} more" if len(names) > 5 else "")
        notes.append(f"{shown}: {detail}" if any(names) else detail)
    return notes
