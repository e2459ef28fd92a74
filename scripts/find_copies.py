"""Search a benchmark's images for near-duplicates."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

# The search shares its work out itself, and its sums must not depend on the number of cores.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

from medpodium.audit.search import search_images
from medpodium.io.tables import load_table, write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    copies, skipped = search_images(
        load_table(Path(snakemake.input.inventory)),
        data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
        sketches=Path(snakemake.output.copies).with_name("sketches"),
        modality=snakemake.params.modality,
        code=snakemake.params.code,
        cores=snakemake.threads,
    )
    write_table(copies, Path(snakemake.output.copies))
    write_table(skipped, Path(snakemake.output.skipped))
    print(f"{len(copies):,} pairs are copies; {len(skipped):,} images could not be compared.")
