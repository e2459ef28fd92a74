"""The public page, with its tables and figures as files beside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from medpodium.io.tables import write_table
from medpodium.report import breakdowns, effort, rank_figures, standings
from medpodium.report.answers import Answer, answer, audit_sentence, failure_sentence, warnings
from medpodium.report.case_figures import case_figures
from medpodium.report.class_figures import class_figures
from medpodium.report.html import write_page, write_text
from medpodium.report.leaks import leak_sentence, without_leaks
from medpodium.report.paragraph import evaluation, methods_paragraph
from medpodium.report.provenance import digest_rows
from medpodium.report.results import BenchmarkResults, TaskResults
from medpodium.report.svg import Figure
from medpodium.report.table import Table, as_frame, as_latex
from medpodium.report.words import listing, plural


class Topic(NamedTuple):
    """A part of a task's section that folds away."""

    title: str
    figures: list[Figure]
    tables: list[Table]


@dataclass(frozen=True)
class Section:
    """All that the page shows of one task."""

    results: TaskResults
    answer: Answer
    glance: Markup
    audit: str
    leaks: str
    failures: str
    facts: list[str]
    warnings: list[str]
    leaderboard: Table
    published: Table | None
    topics: list[Topic]
    paragraph: str

    @property
    def tables(self) -> list[Table]:
        """Those of this run's own results."""
        further = (table for topic in self.topics for table in topic.tables if table.is_exported)
        return [self.leaderboard, *further]


class Chapter(NamedTuple):
    benchmark: BenchmarkResults
    consensus: Table | None
    sections: list[Section]


def write_report(
    benchmarks: Sequence[BenchmarkResults],
    folder: Path,
    provenance: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Write `index.html`, and the files under `figures` and `tables`, whose paths it returns."""
    chapters = [
        Chapter(each, standings.consensus_table(each), [_section(task) for task in each.tasks])
        for each in benchmarks
    ]
    files = {folder / path: content for each in chapters for path, content in _files(each)}
    for path, content in files.items():
        (write_text if isinstance(content, str) else write_table)(content, path)
    write_page(
        "index.html",
        folder / "index.html",
        title=listing([benchmark.title for benchmark in benchmarks], 5),
        made_up=[benchmark.title for benchmark in benchmarks if benchmark.made_up],
        chapters=chapters,
        provenance=provenance and _foot(provenance),
        sections=[section for chapter in chapters for section in chapter.sections],
    )
    return list(files)


def _foot(provenance: Mapping[str, Any]) -> dict[str, Any]:
    config = json.dumps(provenance["config"], indent=1, ensure_ascii=False)
    return {**provenance, "digests": list(digest_rows(provenance)), "resolved": config}


def _section(results: TaskResults) -> Section:
    return Section(
        results=results,
        answer=answer(results),
        glance=rank_figures.glance(results),
        audit=audit_sentence(results.audit) if results.audit else "",
        leaks=leak_sentence(results),
        failures=failure_sentence(results),
        facts=_facts(results),
        warnings=warnings(results),
        leaderboard=standings.leaderboard(results),
        published=standings.published(results),
        topics=[topic for topic in _topics(results) if topic.figures or topic.tables],
        paragraph=methods_paragraph(results),
    )


def _facts(results: TaskResults) -> list[str]:
    summary = results.summary
    facts = [
        plural(summary["cases"], "case"),
        plural(summary["patients"], "patient") if summary["patients"] < summary["cases"] else "",
        plural(summary["methods"], "method"),
        evaluation(results),
        f"protocol: {summary['protocol']}" if summary["protocol"] != "default" else "",
        summary["scheme"],
        results.positive_class and f"positive class: {results.positive_class}",
    ]
    return list(filter(None, facts))


def _topics(results: TaskResults) -> list[Topic]:
    sureness, rules = [*rank_figures.scores(results)], []
    if len(results.ranked) > 1:
        sureness += [rank_figures.blobs(results), rank_figures.significance_map(results)]
        rules += [*rank_figures.bumps(results)]
        (rules if rules else sureness).append(rank_figures.violins(results))
    return [
        Topic("Without the leaked test cases", [], without_leaks(results)),
        Topic("How sure is the ranking?", sureness, [*standings.gaps(results)]),
        Topic("Would another rule change it?", rules, [*breakdowns.alternatives(results)]),
        Topic("Case by case", [*case_figures(results)], []),
        Topic("Class by class", [*class_figures(results)], []),
        Topic("Would a vote do better?", [], [*breakdowns.vote(results)]),
        Topic("Label by label", [], [*breakdowns.labels(results)]),
        Topic("By subgroup", [], [*breakdowns.subgroups(results)]),
        Topic("By fold", [], [*breakdowns.folds(results)]),
        Topic("Failures", [], [*breakdowns.failures(results)]),
        Topic("Learning curves", [*effort.learning_curves(results)], []),
        Topic("How long did it take?", [], [*effort.times(results)]),
    ]


def _files(chapter: Chapter) -> Iterator[tuple[Path, str | pd.DataFrame]]:
    """Each figure's and table's path from the report's folder, and its content."""
    benchmark, consensus, sections = chapter
    if consensus:
        stamp = "Made-up data." if benchmark.made_up else ""
        yield from _exports(consensus, benchmark.key, benchmark.title, stamp)
    for section in sections:
        results = section.results
        context = ", ".join(dict.fromkeys([benchmark.title, results.title]))
        for table in section.tables:
            yield from _exports(table, results.key, context, results.stamp)
        if section.published:
            yield from _exports(section.published, results.key, context, results.published_stamp)
        for figure in (figure for topic in section.topics for figure in topic.figures):
            yield Path("figures", results.key, f"{figure.name}.svg"), f"{figure.svg}\n"


def _exports(
    table: Table, key: str, context: str, stamp: str
) -> Iterator[tuple[Path, str | pd.DataFrame]]:
    yield Path("tables", key, f"{table.name}.csv"), as_frame(table, stamp)
    yield Path("tables", key, f"{table.name}.tex"), as_latex(table, context, stamp)
