"""Run a trained network on the scored cases."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import load_cases
from medpodium.models.stage import Trainee, predict_folds
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    data = snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]
    predict_folds(
        Trainee(**snakemake.params.trainee, data=data, index=snakemake.input.listing),
        load_cases(Path(snakemake.input.cases), snakemake.wildcards.task),
        weights=[Path(path) for path in snakemake.input.weights],
        folder=Path(snakemake.output[0]),
    )
