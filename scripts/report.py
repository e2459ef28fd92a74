"""Draw the page that can be published, with its figures and tables."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.report.html import write_text
from medpodium.report.page import write_report
from medpodium.report.provenance import complete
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
    inputs = snakemake.input
    provenance = complete(snakemake.params.provenance, inputs.inventories, inputs.weights)
    write_report(benchmarks, folder, provenance)
    text = json.dumps(provenance, indent=1, ensure_ascii=False)
    write_text(f"{text}\n", Path(snakemake.output.provenance))
