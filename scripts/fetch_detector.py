"""Download the weights of the globe's detector."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.detector.weights import locate_weights
from medpodium.io.hub import note_fetched
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    note_fetched(locate_weights(snakemake.params.source), Path(snakemake.output[0]))
