"""Running an outside method on a task's scored cases, and handing in its answers."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from medpodium.config.tasks import Segmentation
from medpodium.data.table import OTHER_CHANNELS, Shard, channel_files, scored_cases
from medpodium.io.digests import ABSENT, UNREADABLE, digest_of
from medpodium.io.errors import InputError
from medpodium.io.submitted import save_failures
from medpodium.io.tables import load_table
from medpodium.models.answers import save_table, save_times
from medpodium.models.kept import KeptAnswers, Record
from medpodium.models.outside.asking import Outcome, OutsideMethod, ask_all
from medpodium.models.outside.commands import reconstruction
from medpodium.models.outside.job import AGE, Case, Failure, Job
from medpodium.models.outside.rows import as_table


def run_method(
    method: OutsideMethod,
    job: Job,
    cases: pd.DataFrame,
    folder: Path,
    warn: Callable[[str], None] = print,
) -> None:
    """Fill `folder`, whatever the method does. Only cases without a kept answer are run."""
    store, listed = KeptAnswers.beside(folder), _list_cases(method, job, scored_cases(cases))
    store.forget_others({case.key for case in listed.values() if isinstance(case, Case)})
    outcomes = _outcomes(method, job, listed, store, warn)
    by_name = {
        n: outcomes[case.key] if isinstance(case, Case) else case for n, case in listed.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, case in listed.items():
        if isinstance(case, Case) and _has_files(job, by_name[name]):
            store.hand_in(case.key, folder, name)
    _hand_in(method, job, by_name, folder)


def run_shard(
    method: OutsideMethod,
    job: Job,
    cases: pd.DataFrame,
    shard: Shard,
    folder: Path,
    warn: Callable[[str], None] = print,
) -> None:
    """Keep some of the answers beside `folder`, for `run_method` to find."""
    listed = _list_cases(method, job, scored_cases(cases))
    # By key, so that two cases of one image never run, and write, at once.
    own = {
        name: case
        for name, case in listed.items()
        if isinstance(case, Case) and case.number % shard.total == shard.number
    }
    _outcomes(method, job, own, KeptAnswers.beside(folder), warn)


def _outcomes(
    method: OutsideMethod,
    job: Job,
    listed: Mapping[str, Case | Failure],
    store: KeptAnswers,
    warn: Callable[[str], None],
) -> dict[str, Outcome]:
    """Each case's outcome by its key, from `store` or else from the method."""
    distinct = {case.key: case for case in listed.values() if isinstance(case, Case)}
    outcomes: dict[str, Outcome] = {
        key: record
        for key in distinct
        if (record := store.recall(key)) and record.seconds <= method.seconds_per_case
    }
    print(f"{len(outcomes):,} of {len(distinct):,} answers are kept from before.", flush=True)
    waiting = sorted(distinct.keys() - outcomes, key=lambda key: digest_of(job.seed, key))
    if waiting:
        new = [distinct[key] for key in waiting]
        outcomes |= ask_all(method, job, new, store, warn, proven=bool(outcomes))
    return outcomes


def _list_cases(method: OutsideMethod, job: Job, cases: pd.DataFrame) -> dict[str, Case | Failure]:
    if (cases["image_digest"] == ABSENT).all():
        raise InputError("There are labels but no images, so no model or command can be run.")
    inputs = {}
    if method.needs_inputs and job.index:
        names = load_table(job.index).set_index("image_digest")["input"]
        inputs = {digest: job.index.parent / name for digest, name in names.items()}
    # FeTA tells its teams the age. In another benchmark, it may give the truth away.
    tells_age = job.is_feta and AGE in cases and AGE not in job.task.truth
    settings = [job.digest, job.task.outline(), job.modality, job.is_feta]
    listed: dict[str, Case | Failure] = {}
    columns = cases[["case", "image", "image_digest"]].assign(age=cases[AGE] if tells_age else "")
    for (name, image, digest, age), files in zip(columns.values, channel_files(cases), strict=True):
        channels = tuple(job.data / each for each in files) if OTHER_CHANNELS in cases else ()
        path, prepared = job.data / image, inputs.get(digest)
        if digest in (ABSENT, UNREADABLE) or (method.needs_inputs and not prepared):
            listed[name] = Failure("was not tried, since the image is missing or unreadable")
        else:
            shown = [prepared and prepared.name, path.suffix.lower(), reconstruction(path), age]
            listed[name] = Case(
                digest_of(settings, digest, shown, len(channels)), path, prepared, age, channels
            )
    return listed


def _has_files(job: Job, outcome: Outcome) -> bool:
    return isinstance(job.task, Segmentation) and isinstance(outcome, Record)


def _hand_in(
    method: OutsideMethod, job: Job, outcomes: Mapping[str, Outcome], folder: Path
) -> None:
    records = {name: each for name, each in outcomes.items() if isinstance(each, Record)}
    failures = {name: each for name, each in outcomes.items() if isinstance(each, Failure)}
    if not isinstance(job.task, Segmentation):
        rows = {name: record.row or {} for name, record in records.items()}
        table, misfits = as_table(job.task, rows, method.positive)
        save_table(folder, table)
        failures |= misfits
    save_times(folder, {name: record.seconds for name, record in records.items()})
    causes = {name: (each.status, f"the method {each.cause}") for name, each in failures.items()}
    save_failures(folder, causes)
    print(f"\n{len(outcomes) - len(failures):,} of {len(outcomes):,} cases have an answer.")
    for name, (_, cause) in sorted(causes.items()):
        print(f"{name}: {cause}")
