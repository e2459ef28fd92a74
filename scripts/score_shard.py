"""Score a part of one method's masks."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.tasks import Segmentation
from medpodium.data.table import Shard, load_cases
from medpodium.score.kept import KEPT, Memory
from medpodium.score.stage import score_shard
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":  # workers that are spawned import this file again
    with logged(snakemake.log[0]):
        job, output = snakemake.wildcards, Path(snakemake.output[0])
        locations = snakemake.config["locations"][job.benchmark]
        score_shard(
            Segmentation.model_validate(snakemake.params.task),
            snakemake.params.metrics,
            load_cases(Path(snakemake.input.cases), job.task),
            data=Path(locations["data"]),
            folder=Path(locations["predictions"][job.task][job.method]),
            shard=Shard(int(job.shard), int(job.shards)),
            cores=snakemake.threads,
            memory=Memory(snakemake.params.kept_as, [output.parents[1] / KEPT], output),
        )
