"""Train a network for one fold."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import load_cases
from medpodium.io.tables import write_table
from medpodium.models.stage import Trainee, train_fold
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    data = snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]
    seen = train_fold(
        Trainee(**snakemake.params.trainee, data=data, index=snakemake.input.listing),
        load_cases(Path(snakemake.input.cases), snakemake.wildcards.task),
        fold=int(snakemake.wildcards.fold),
        seed=snakemake.params.seed,
        code=snakemake.params.code,
        weights=Path(snakemake.output.weights),
    )
    write_table(seen, Path(snakemake.output.seen))
