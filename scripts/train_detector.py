"""Train the detector that finds the globe."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.detector.learning import train_detector
from medpodium.io.tables import load_table, write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    given = snakemake.config["detectors"][snakemake.wildcards.benchmark]
    roles = train_detector(
        load_table(Path(snakemake.input.cases)),
        data=Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["data"]),
        table=Path(given["boxes"]),
        start=given["weights"],
        weights=Path(snakemake.output.weights),
        seed=snakemake.params.seed,
        code=snakemake.params.code,
        **snakemake.params.settings,
    )
    write_table(roles, Path(snakemake.output.roles))
