"""The public page, with its tables and figures as files beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from medpodium.io.tables import write_table
from medpodium.report import breakdowns, standings
from medpodium.report.answers import Answer, answer, audit_sentence, warnings
from medpodium.report.html import write_page, write_text
from medpodium.report.paragraph import evaluation, methods_paragraph
from medpodium.report.results import BenchmarkResults, TaskResults
from medpodium.report.table import Table, as_frame, as_latex
from medpodium.report.words import listing, plural


class Topic(NamedTuple):
    """A part of a task's section that folds away."""

    title: str
    figures: list
    tables: list[Table]


@dataclass(frozen=True)
class Section:
    """All that the page shows of one task."""

    results: TaskResults
    answer: Answer
    audit: str
    facts: list[str]
    warnings: list[str]
    leaderboard: Table
    published: Table | None
    topics: list[Topic]
    paragraph: str

    @property
    def tables(self) -> list[Table]:
        further = (table for topic in self.topics for table in topic.tables)
        return [self.leaderboard, *filter(None, [self.published]), *further]


class Chapter(NamedTuple):
    benchmark: BenchmarkResults
    consensus: Table | None
    sections: list[Section]


def write_report(benchmarks: Sequence[BenchmarkResults], folder: Path) -> None:
    """Write `index.html`, and fill `figures` and `tables` with a folder for each task."""
    chapters = [
        Chapter(each, standings.consensus_table(each), [_section(task) for task in each.tasks])
        for each in benchmarks
    ]
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for benchmark, consensus, sections in chapters:
        if consensus:
            stamp = "Made-up data." if benchmark.made_up else ""
            _export([consensus], folder / "tables" / benchmark.key, benchmark.title, stamp)
        for section in sections:
            _write_files(section, benchmark, folder)
    write_page(
        "index.html",
        folder / "index.html",
        title=listing([benchmark.title for benchmark in benchmarks], 5),
        made_up=[benchmark.title for benchmark in benchmarks if benchmark.made_up],
        chapters=chapters,
        sections=[section for chapter in chapters for section in chapter.sections],
    )


def _section(results: TaskResults) -> Section:
    return Section(
        results=results,
        answer=answer(results),
        audit=audit_sentence(results.audit) if results.audit else "",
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
    return [
        Topic("How sure is the ranking?", [], [*standings.gaps(results)]),
        Topic("Would another rule change it?", [], [*breakdowns.alternatives(results)]),
        Topic("Which classes are confused?", [], [*breakdowns.vote(results)]),
        Topic("Label by label", [], [*breakdowns.labels(results)]),
        Topic("By subgroup", [], [*breakdowns.subgroups(results)]),
        Topic("By fold", [], [*breakdowns.folds(results)]),
        Topic("Failures", [], [*breakdowns.failures(results)]),
    ]


def _write_files(section: Section, benchmark: BenchmarkResults, folder: Path) -> None:
    results = section.results
    context = ", ".join(dict.fromkeys([benchmark.title, results.title]))
    _export(section.tables, folder / "tables" / results.key, context, results.stamp)


def _export(tables: Iterable[Table], folder: Path, context: str, stamp: str) -> None:
    for table in tables:
        write_table(as_frame(table, stamp), folder / f"{table.name}.csv")
        write_text(as_latex(table, context, stamp), folder / f"{table.name}.tex")
