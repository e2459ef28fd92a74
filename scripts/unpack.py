"""Unpack an archive of a benchmark's data, or of a private test set."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.store import Store, store_archive, write_record
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    locations = snakemake.config["locations"][snakemake.wildcards.benchmark]
    delivery = locations["deliveries"][snakemake.wildcards.part]
    store = Store(Path(delivery["store"]))
    record = store_archive(Path(delivery["origin"]), snakemake.params.key, store)
    write_record(record, Path(snakemake.output[0]))
    print(f"{delivery['origin']} is in {store.folder}")
