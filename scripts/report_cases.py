"""Draw the private page of cases."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.report.gallery import write_gallery
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    page, params = Path(snakemake.output.page), snakemake.params
    write_gallery(
        params.benchmarks, snakemake.config["locations"], page.parents[1], page, params.code
    )
