"""Unpack an archive of predictions."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.method import UNPACKED
from medpodium.io.submitted import unpack_predictions
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    archives = snakemake.config["locations"][snakemake.wildcards.benchmark]["archives"]
    archive = archives[snakemake.wildcards.task][snakemake.wildcards.method]
    unpack_predictions(Path(archive), Path(snakemake.output[0], UNPACKED))
