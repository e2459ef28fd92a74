"""Run a trained network on the scored cases."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import load_cases
from medpodium.models.inference import Inference, predict_folds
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
    predict_folds(
        trainee,
        Inference(**snakemake.params.inference),
        load_cases(Path(snakemake.input.cases), job.task),
        weights=[Path(path) for path in snakemake.input.weights],
        code=snakemake.params.code,
        folder=Path(snakemake.output[0]),
    )
