"""Draw the page that can be published, with its figures and tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.report.page import write_report
from medpodium.report.results import load_benchmark
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    folder = Path(snakemake.output.page).parent
    described = snakemake.params.benchmarks.items()
    write_report([load_benchmark(name, each, folder.parent) for name, each in described], folder)
