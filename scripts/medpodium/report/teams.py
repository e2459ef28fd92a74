"""A text for each team: its total scores and its failed cases, and nothing of anyone else's."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from medpodium.config.metrics import LONGEST_CAUSE
from medpodium.io.digests import digest_of
from medpodium.io.matching import case_key
from medpodium.io.tables import load_table
from medpodium.report.html import write_text
from medpodium.report.results import TaskResults, load_tasks
from medpodium.report.words import decimals, metric_title, number, plural, span

_MOST_EXTRAS = 20
_PATH = re.compile(
    r"""
    (?<![\w)\]]) (?: [A-Za-z]: | ~\w* | \.\.? | \.snakemake | results )? [/\\]+ (?=\S)
    # Folders may hold spaces, so only a file's ending or the start of another path ends them.
    (?: (?: (?!\.[a-z]\w{0,4}[\s:'",)]) [^/\\] )* [^/\\\s'"(\[=~] [/\\]+ )+
    ( [^/\\\s'"),:;]* (?: [ ] [^/\\\s'"),:;]+ \.\w+ )? )
    """,
    re.VERBOSE,
)


def write_team_files(name: str, description: Mapping[str, Any], results: Path, out: Path) -> None:
    """Write a file into `out` for each team of a benchmark, from its tables under `results`."""
    texts: dict[str, list[str]] = {}
    for key, task in load_tasks(name, description, results).items():
        problems = load_table(results / name / key / "problems.csv", text="category")
        blind = {each["name"] for each in description["entries"][key].values() if each.get("blind")}
        for team, status in task.teams.items():
            # A model that we ran never saw the cases' names, which may give the truth away.
            named = team not in blind or description["definition"].get("blind_names", False)
            own = _task_lines(task, team, status, problems[problems["method"] == team], named)
            texts.setdefault(team, []).extend(["", task.title, "-" * len(task.title), *own])
    out.mkdir(parents=True, exist_ok=True)
    made_up = ["Made-up data: these results say nothing about real patients."]
    for team, file_name in file_names(list(texts)).items():
        head = [f"{description['definition']['title']}: results of {team}"]
        lines = [*head, *made_up * description["made_up"], *texts[team]]
        write_text("".join(f"{_printable(line)}\n" for line in lines), out / file_name)


def file_names(teams: Sequence[str]) -> dict[str, str]:
    """A team's name where any file system takes it, and else what is plain of it and a digest."""
    folded, names = Counter(team.casefold() for team in teams), {}
    for team in teams:
        plain = re.sub(r"[^\w-]+", "_", team, flags=re.ASCII).strip("_-")[:60]
        is_fit = plain == team and folded[team.casefold()] == 1
        names[team] = f"{team}.txt" if is_fit else f"{plain or 'team'}.{digest_of(team)[:8]}.txt"
    return names


def _task_lines(
    task: TaskResults, team: str, status: str, problems: pd.DataFrame, named: bool
) -> Iterator[str]:
    if status == "skipped":
        yield "Skipped: the submission holds nothing for this task."
        return
    cases, row = task.summary["cases"], task.board.loc[team]
    if status == "failed":
        yield "Failed: no prediction could be used, so the submission has no score and no rank."
    else:
        yield f"Scores on {plural(cases, 'case')}, with 95% intervals:"
        yield from (_score_line(metric, row) for metric in task.metrics)
        yield from [f"Positive class: {task.positive_class}."] * bool(task.positive_class)
    cost = ", each scored as the worst outcome" * bool(row["missing"] and status != "failed")
    yield from ["", f"Failed cases: {row['missing']:,.0f} of {cases:,.0f}{cost}."]
    is_extra = problems["status"] == "extra"
    yield from _causes(problems[~is_extra], cases, named)
    if extra := list(problems["case"][is_extra].unique()):
        more = f" and {len(extra) - _MOST_EXTRAS:,} more" * (len(extra) > _MOST_EXTRAS)
        yield from ["", "Ignored, as they are no scored cases:"]
        yield from _wrapped(", ".join(map(without_paths, extra[:_MOST_EXTRAS])) + more)


def _score_line(metric: str, row: pd.Series) -> str:
    places = decimals([row[metric]])  # that of the leaderboard depends on the others' scores
    bounds = span(row[f"{metric}_low"], row[f"{metric}_high"], places)
    return f"  {metric_title(metric):<24}{number(row[metric], places):>10}  {bounds}".rstrip()


def _causes(failed: pd.DataFrame, cases: int, named: bool) -> Iterator[str]:
    by_cause: dict[str, set[str]] = {}
    if not named:  # scoring names a mask's file, which is called after its case
        pairs = zip(failed["case"], failed["detail"], strict=True)
        failed = failed.assign(detail=[_without_file(detail, case) for case, detail in pairs])
    for (status, detail), rows in failed.groupby(["status", "detail"])["case"]:
        cause = f"{status.replace('_', ' ')}: {without_paths(detail)}"
        by_cause.setdefault(cause, set()).update(rows)
    for cause, names in by_cause.items():
        yield f"  {cause}"
        listed = ", ".join(sorted(names)) if named else plural(len(names), "case")
        yield from _wrapped("every case" if len(names) == cases else listed)


def _without_file(detail: str, case: str) -> str:
    return re.sub(rf"^{re.escape(case_key(case))}\.(png|nii\.gz) ", "the mask ", detail)


def without_paths(text: str) -> str:
    """Of a path only a file's name stays. Folders are the organiser's, and can name a class."""
    line = " ".join(text.split())
    line = _PATH.sub(lambda path: path[1] if re.search(r".\.\w", path[1]) else "…", line[:4000])
    return line if len(line) <= LONGEST_CAUSE else f"{line[:LONGEST_CAUSE]}…"


def _wrapped(text: str) -> list[str]:
    lines = textwrap.wrap(text, 92, break_long_words=False, break_on_hyphens=False)
    return [f"    {line}" for line in lines]


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)
