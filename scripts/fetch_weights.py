"""Download the weights that a network starts from."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.architectures import Architecture
from medpodium.io.hub import note_fetched
from medpodium.models.networks.build import start_file
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    design = Architecture.model_validate(snakemake.params.design)
    weights = start_file(design, snakemake.wildcards.task, channels=1)
    assert weights
    note_fetched(weights, Path(snakemake.output[0]))
