"""Rank one task's methods."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.tasks import parse_task
from medpodium.data.table import load_cases, require_subgroups, scored_cases
from medpodium.io.tables import load_table, write_table
from medpodium.rank.analysis import analyse
from medpodium.rank.stage import annotate, gather, load_truth, why_not_comparable
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    name, ranking, output = snakemake.wildcards.task, snakemake.params.ranking, snakemake.output
    task = parse_task(ranking["task"])
    cases = scored_cases(load_cases(Path(snakemake.input.cases), name))
    require_subgroups(ranking["subgroups"], cases)
    scores = gather(ranking["methods"], snakemake.input.scores, numbers=["value"])
    tables = analyse(
        task,
        scores,
        load_truth(Path(snakemake.input.truth)),
        cases,
        **{key: ranking[key] for key in ("unranked", "subgroups", "seed", "resamples")},
    )
    findings = load_table(Path(snakemake.input.findings))
    reason = why_not_comparable(name, task, findings, ranking["made_up"])
    tables["leaderboard"] = annotate(tables["leaderboard"], task, reason)
    tables |= {"scores": scores, "problems": gather(ranking["methods"], snakemake.input.problems)}
    for stem, table in tables.items():
        write_table(table, Path(output.get(stem) or f"{output.analysis}/{stem}.csv"))
