"""Make a benchmark's model inputs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

# The stage shares its work out itself, and the libraries' own threads would only spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

from medpodium.data.table import load_cases
from medpodium.io.tables import load_table, write_table
from medpodium.preprocess.stage import prepare_cases
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    crops = prepare_cases(
        load_cases(Path(snakemake.input.cases)),
        data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
        index=Path(snakemake.output.listing),
        code=snakemake.params.code,
        cores=snakemake.threads,
        globes=load_table(Path(snakemake.input.globes[0])) if snakemake.input.globes else None,
        **snakemake.params.model_input,
    )
    write_table(crops, Path(snakemake.output.crops))
    print(crops["status"].value_counts().to_string())
