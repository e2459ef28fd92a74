"""Read a benchmark's layout into the inventory."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.inventory import Source, take_inventory
from medpodium.data.private import DATA, TEST
from medpodium.data.table import require_subgroups
from medpodium.io.tables import write_table
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    locations = snakemake.config["locations"][snakemake.wildcards.benchmark]
    paths = {part: Path(path) for part, path in locations["sources"].items()}
    source = Source.model_validate(snakemake.params.source)
    inventory = take_inventory(paths.get(DATA), source, paths.get(TEST))
    require_subgroups(locations["subgroups"], inventory)
    write_table(inventory, Path(snakemake.output[0]))
    print(inventory.groupby("task").size().to_string())
