"""Rank one task's methods."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.io.tables import load_table, write_table
from medpodium.rank.stage import gather, load_truth, rank_task
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    ranking, output = snakemake.params.ranking, snakemake.output
    entries = ranking["methods"], ranking["runs"]
    scores = gather(*entries, snakemake.input.scores, numbers=["value"])
    tables = rank_task(
        snakemake.wildcards.task,
        ranking,
        scores,
        load_truth(Path(snakemake.input.truth)),
        load_table(Path(snakemake.input.cases), flags=["used"]),
        load_table(Path(snakemake.input.findings)),
    )
    tables |= {"scores": scores, "problems": gather(*entries, snakemake.input.problems)}
    for stem, table in tables.items():
        write_table(table, Path(output.get(stem) or f"{output.analysis}/{stem}.csv"))
