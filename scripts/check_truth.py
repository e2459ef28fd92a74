"""Check and describe a task's truth."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.tasks import parse_task
from medpodium.data.table import load_cases
from medpodium.io.tables import write_table
from medpodium.score.stage import describe_truth
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":  # workers that are spawned import this file again
    with logged(snakemake.log[0]):
        truth = describe_truth(
            parse_task(snakemake.params.task),
            load_cases(Path(snakemake.input.cases), snakemake.wildcards.task),
            data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
            cores=snakemake.threads,
        )
        write_table(truth, Path(snakemake.output[0]))
