"""Download a benchmark's data into the cache."""

import os
from contextlib import redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.download import Download
from medpodium.data.downloads.stage import store_download
from medpodium.data.store import Store, write_record
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with os.fdopen(os.dup(2), "w") as terminal, logged(snakemake.log[0]):
    benchmark = snakemake.wildcards.benchmark
    delivery = snakemake.config["locations"][benchmark]["deliveries"]["data"]
    if not terminal.isatty():  # a cluster's log needs no bar ten times a second
        os.environ.setdefault("TQDM_MININTERVAL", "30")
    with redirect_stderr(terminal):  # all three clients draw their progress there
        record = store_download(
            Download.model_validate(delivery["origin"]),
            Store(Path(delivery["store"])),
            own_record=Path("results", benchmark, "download.json"),
        )
    write_record(record, Path(snakemake.output[0]))
    print(f"{record['source']} is in {delivery['store']}")
