"""Audit a benchmark, and split it."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.audit.stage import Splitting, audit
from medpodium.io.tables import load_table, write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    cases, findings = audit(
        inventory=load_table(Path(snakemake.input.inventory)),
        copies=load_table(Path(snakemake.input.copies)),
        skipped=load_table(Path(snakemake.input.skipped)),
        splitting=Splitting.model_validate(snakemake.params.splitting),
    )
    write_table(cases, Path(snakemake.output.cases))
    write_table(findings, Path(snakemake.output.findings))
    print(f"{cases['used'].sum():,} of {len(cases):,} rows are used; {len(findings):,} findings.")
