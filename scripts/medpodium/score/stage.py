"""Scoring one task of a benchmark: its truth once, and each method against it."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from medpodium.config import metrics as catalogue
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import Shard, measurements, scored_cases
from medpodium.io.errors import FileError, some
from medpodium.io.matching import case_key, masks_by_case, printable
from medpodium.io.nnunet import fold_of
from medpodium.io.submitted import BAD_ARCHIVE, load_failures
from medpodium.score.classification import score_classes
from medpodium.score.kept import Memory, references_of, score_new
from medpodium.score.measurement import score_measurements
from medpodium.score.predictions import NO_PREDICTION, find_table, with_causes
from medpodium.score.segmentation import (
    MaskScoring,
    describe_references,
    score_cases,
)

_MISPLACED = "lies in another fold's folder than splits_final.json gives the case"


def describe_truth(task: AnyTask, cases: pd.DataFrame, data: Path, cores: int) -> pd.DataFrame:
    """What ranking needs to price a failure. Reading every reference finds a broken one early."""
    cases = scored_cases(cases)
    if isinstance(task, Classification):
        return pd.DataFrame({"case": cases["case"], "label": "", "value": cases["truth"]})
    if isinstance(task, Measurement):
        values = measurements(cases, task.truth).rename_axis(columns="label").stack().dropna()
        return values.rename("value").reset_index()
    return describe_references(references_of(cases, data), _scoring(task, ["dice"]), cores)


class Submission(NamedTuple):
    """Where a method's predictions are, and how to take them."""

    predictions: Path
    answers: Path | None = None  # the folder of the job that made them, which says what went wrong
    positive: str | None = None
    team: bool = False  # with no usable prediction, it fails every case and stops nobody


def score_method(
    task: AnyTask,
    metrics: Sequence[str],
    cases: pd.DataFrame,
    data: Path,
    submission: Submission,
    cores: int,
    memory: Memory | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A method's scores, and its problems: each failed case and each id that is no case.

    With no `metrics`, masks are only checked, and their scores have no values.
    """
    cases, causes = scored_cases(cases), load_failures(submission.answers)
    score = partial(_score, task, metrics, cases, data, submission.positive, cores, memory)
    try:
        for name, cause in causes.loc[causes["status"] == BAD_ARCHIVE, "detail"].items():
            raise FileError(str(name), cause)
        # Where its job explains every case, an empty table would only hide that.
        is_silent = cases["case"].isin(causes.index).all()
        scores, extra = score(None if is_silent else submission.predictions)
    except FileError as error:
        if not submission.team:
            raise
        scores, extra = score(None)  # a broken reference raises again
        scores = scores.assign(status="unreadable", detail=f"{error.path.name} {error.cause}")
    misplaced = [name for name in extra if fold_of(name)]
    scores = with_causes(with_causes(scores, causes), _misplacements(misplaced))
    failed = scores[scores["status"].isin(catalogue.FAILURES)]
    if len(failed) == len(scores) and not submission.team:
        raise FileError(submission.predictions, _explain_total_failure(failed, extra))
    shown = [re.sub(r"^(?=\s*[=+@-])", "'", name) for name in extra]  # or a spreadsheet runs it
    ignored = pd.DataFrame({"case": shown, "status": "extra", "detail": "is not a scored case"})
    ignored["detail"] = ignored["detail"].mask(ignored["case"].isin(misplaced), _MISPLACED)
    problems = pd.concat([failed[["case", "status", "detail"]].drop_duplicates(), ignored])
    return scores.drop(columns="detail"), problems.map(printable)


def _misplacements(names: list[str]) -> pd.DataFrame:
    details = pd.Series({case_key(name): f"{name} {_MISPLACED}" for name in names}, dtype=str)
    return details.to_frame("detail").assign(status="missing")


def _score(
    task: AnyTask,
    metrics: Sequence[str],
    cases: pd.DataFrame,
    data: Path,
    positive: str | None,
    cores: int,
    memory: Memory | None,
    predictions: Path | None,
) -> tuple[pd.DataFrame, list[str]]:
    """The scores, and the ids that are no case. With no predictions, every case is missing."""
    if isinstance(task, Classification):
        truth = cases.set_index("case")["truth"].astype(int)
        return score_classes(predictions and find_table(predictions), truth, task, positive)
    if isinstance(task, Measurement):
        return score_measurements(predictions, measurements(cases, task.truth))
    masks, extra = masks_by_case(predictions, cases) if predictions else ({}, [])
    scoring = _scoring(task, metrics)
    if predictions and memory:
        return score_new(cases, data, predictions, masks, scoring, memory, cores), extra
    return score_cases(references_of(cases, data), masks, scoring, cores), extra


def score_shard(
    task: Segmentation,
    metrics: Sequence[str],
    cases: pd.DataFrame,
    data: Path,
    folder: Path,
    shard: Shard,
    cores: int,
    memory: Memory,
) -> None:
    """Leave some of a method's outcomes in `memory`, for `score_method` to find."""
    try:
        masks, _ = masks_by_case(folder, scored_cases(cases))
    except FileError:  # `score_method` meets this too, and knows what it costs
        memory.keep({})
    else:
        score_new(shard.of(cases), data, folder, masks, _scoring(task, metrics), memory, cores)


def _scoring(task: Segmentation, metrics: Sequence[str]) -> MaskScoring:
    names = [name for name in catalogue.MASK if name in metrics]
    if set(metrics) & set(catalogue.POOLED):
        names += catalogue.PIXEL_COUNTS
    return MaskScoring(
        sorted(task.labels),
        names or ["dice"],
        task.regions,
        task.tolerance_mm,
        ignore_label=task.ignore_label,
        fit_only=not metrics,
    )


def _explain_total_failure(failed: pd.DataFrame, extra: list[str]) -> str:
    tried = failed[failed["detail"] != NO_PREDICTION]
    if len(tried):
        return (
            f"holds no usable prediction. For '{tried['case'].iloc[0]}': {tried['detail'].iloc[0]}"
        )
    found = f" It has {some(extra)}." if extra else ""
    return f"holds no prediction for any of the cases {some(failed['case'].unique())}.{found}"
