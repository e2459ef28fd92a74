"""Find the globe in each raw clip."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import load_cases
from medpodium.detector.finding import find_globes
from medpodium.io.tables import write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    given = snakemake.config["detectors"][snakemake.wildcards.benchmark]
    globes = find_globes(
        load_cases(Path(snakemake.input.cases)),
        data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
        source=snakemake.input.trained[0] if snakemake.input.trained else given["weights"],
        store=Path(snakemake.output[0]).with_suffix(""),
        code=snakemake.params.code,
        cores=snakemake.threads,
        **snakemake.params.settings,
    )
    write_table(globes, Path(snakemake.output[0]))
    print(globes["status"].value_counts().to_string())
