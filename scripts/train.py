"""Train a network for one fold."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import load_cases
from medpodium.io.tables import write_table
from medpodium.models.stage import Course, train_fold
from medpodium.models.trainee import Trainee
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    job = snakemake.wildcards
    trainee = Trainee.located(
        snakemake.params.trainee,
        sources=snakemake.config["networks"][job.benchmark][job.task][job.method],
        data=snakemake.config["locations"][job.benchmark]["data"],
        index=snakemake.input.listing,
    )
    seen = train_fold(
        trainee,
        Course(**snakemake.params.course),
        load_cases(Path(snakemake.input.cases), job.task),
        fold=int(job.fold),
        code=snakemake.params.code,
        weights=Path(snakemake.output.weights),
    )
    write_table(seen, Path(snakemake.output.seen))
