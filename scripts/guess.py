"""Run a trivial baseline."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.methods import Trivial
from medpodium.config.tasks import parse_task
from medpodium.data.table import load_cases
from medpodium.models.trivial import predict_trivially
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    predict_trivially(
        Trivial.model_validate(snakemake.params.method),
        parse_task(snakemake.params.task),
        load_cases(Path(snakemake.input.cases), snakemake.wildcards.task),
        folds=snakemake.params.folds,
        data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
        folder=Path(snakemake.output[0]),
    )
