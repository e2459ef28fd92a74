"""Draw the page that can be published, with its figures and tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.report.page import write_report
from medpodium.report.results import load_benchmark
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    folder, locations = Path(snakemake.output.page).parent, snakemake.config["locations"]
    benchmarks = [
        load_benchmark(name, description, locations[name], folder.parent)
        for name, description in snakemake.params.benchmarks.items()
    ]
    write_report(benchmarks, folder)
