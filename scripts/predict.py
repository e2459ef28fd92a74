"""Run a trained network on the scored cases."""

from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.data.table import Shard, load_cases
from medpodium.models.inference import Inference, keep_answers, predict_folds
from medpodium.models.kept import KeptAnswers
from medpodium.models.samples import with_inputs
from medpodium.models.trainee import Trainee
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    job = snakemake.wildcards
    trainee = Trainee.located(
        snakemake.params.trainee,
        sources=snakemake.config["networks"][job.benchmark][job.task][job.method],
        data=snakemake.config["locations"][job.benchmark]["data"],
        index=snakemake.input.listing,
    )
    cases, output = load_cases(Path(snakemake.input.cases), job.task), Path(snakemake.output[0])
    inference, code = Inference(**snakemake.params.inference), snakemake.params.code
    weights = [Path(path) for path in snakemake.input.weights]
    if snakemake.rule == "predict_shard":
        own = with_inputs(Shard(int(job.shard), int(job.shards)).of(cases), trainee.index)
        keep_answers(trainee, inference, own, weights, code, KeptAnswers.beside(output.parent))
    else:
        predict_folds(trainee, inference, cases, weights, code, output)
