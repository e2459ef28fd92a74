"""Run an ONNX file, a Python class or a command on the scored cases."""

import json
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.config.methods import parse_method
from medpodium.data.table import Shard, load_cases
from medpodium.models.outside.asking import OutsideMethod
from medpodium.models.outside.environment import method_variables
from medpodium.models.outside.job import Job
from medpodium.models.outside.stage import run_method, run_shard
from medpodium.workflow.job import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the copies are cleared away

with os.fdopen(os.dup(2), "w") as terminal, logged(snakemake.log[0]):
    benchmark, task, key, *rest = snakemake.wildcards
    told = snakemake.config["outside"]
    method = parse_method(told["methods"][benchmark][task][key])
    assert isinstance(method, OutsideMethod)
    own = json.loads(Path(snakemake.input.noted[0]).read_bytes()) if snakemake.input.noted else {}
    job = Job(
        **snakemake.params.job | {"digest": snakemake.params.job["digest"] + snakemake.params.code},
        data=snakemake.config["locations"][benchmark]["data"],
        index=next(iter(snakemake.input.listing), None),
        variables=method_variables(told["usual"], told["path"], own, method.threads),
    )
    cases, output = load_cases(Path(snakemake.input.cases), task), Path(snakemake.output[0])

    def warn(text: str) -> None:
        print(f"\nWarning: {task}/{key} {text}\n", file=terminal, flush=True)

    if snakemake.rule == "run_shard":
        run_shard(method, job, cases, Shard(*map(int, rest)), output.parent, warn)
    else:
        run_method(method, job, cases, output, warn)
