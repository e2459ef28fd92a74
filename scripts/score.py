"""Score one method on one task."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.tasks import parse_task
from medpodium.data.table import load_cases
from medpodium.io.tables import write_table
from medpodium.score.kept import KEPT, Memory
from medpodium.score.stage import Submission, score_method
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":  # workers that are spawned import this file again
    with logged(snakemake.log[0]):
        task, method = snakemake.wildcards.task, snakemake.wildcards.method
        locations = snakemake.config["locations"][snakemake.wildcards.benchmark]
        kept = Path(snakemake.output.scores).with_name(KEPT)
        scores, problems = score_method(
            parse_task(snakemake.params.task),
            snakemake.params.metrics,
            load_cases(Path(snakemake.input.cases), task),
            data=Path(locations["data"]),
            submission=Submission(
                Path(locations["predictions"][task][method]),
                answers=next(map(Path, snakemake.input.predictions), None),
                positive=snakemake.params.submission["positive"],
                team=snakemake.params.submission["team"],
            ),
            cores=snakemake.threads,
            memory=Memory(snakemake.params.code, [kept, *map(Path, snakemake.input.shards)], kept),
        )
        write_table(scores, Path(snakemake.output.scores), exact=True)
        write_table(problems, Path(snakemake.output.problems))
        print(f"Problems: {problems['status'].value_counts().to_dict() or 'none'}")
