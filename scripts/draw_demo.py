"""Draw a benchmark's made-up data."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.phantoms.demo import draw_benchmark
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    params = snakemake.params
    draw_benchmark(params.layout, Path(snakemake.output[0]), params.seed, params.raw)
