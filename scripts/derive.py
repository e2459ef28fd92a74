"""Run a method that works on other methods' predictions."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.models.derived import Derivation, derive
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    derive(
        Derivation.model_validate(snakemake.params.derivation),
        snakemake.wildcards.task,
        cases=Path(snakemake.input.cases),
        locations=snakemake.config["locations"][snakemake.wildcards.benchmark],
        folder=Path(snakemake.output[0]),
    )
