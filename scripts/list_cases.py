"""Read a benchmark's layout into the inventory."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.inventory import Source, take_inventory
from medpodium.io.tables import write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    data = Path(snakemake.config["locations"][snakemake.wildcards.benchmark]["source"])
    inventory = take_inventory(data, Source.model_validate(snakemake.params.source))
    write_table(inventory, Path(snakemake.output[0]))
    print(inventory.groupby("task").size().to_string())
