"""Write the file that each team of a benchmark can be sent."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.report.teams import write_team_files
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    name, folder = snakemake.wildcards.benchmark, Path(snakemake.output[0])
    write_team_files(name, snakemake.params.description, folder.parents[1], folder)
