"""Scoring one task of a benchmark: its truth once, and each method against it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from medpodium.config import metrics as catalogue
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import blank_shape, measurements, scored_cases
from medpodium.io.errors import FileError, some
from medpodium.io.matching import case_key, find_masks
from medpodium.score.classification import score_classes
from medpodium.score.measurement import score_measurements
from medpodium.score.segmentation import (
    BlankReference,
    MaskScoring,
    Reference,
    describe_references,
    score_cases,
)


def describe_truth(task: AnyTask, cases: pd.DataFrame, data: Path, cores: int) -> pd.DataFrame:
    """What ranking needs to price a failure. Reading every reference finds a broken one early."""
    cases = scored_cases(cases)
    if isinstance(task, Classification):
        return pd.DataFrame({"case": cases["case"], "label": "", "value": cases["truth"]})
    if isinstance(task, Measurement):
        values = measurements(cases, task.truth).rename_axis(columns="label").stack().dropna()
        return values.rename("value").reset_index()
    return describe_references(_references(cases, data), _scoring(task, ["dice"]), cores)


def score_method(
    task: AnyTask,
    metrics: Sequence[str],
    cases: pd.DataFrame,
    data: Path,
    predictions: Path,
    positive: str | None,
    cores: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A method's scores, and its problems: each failed case and each id that is no case."""
    cases = scored_cases(cases)
    if isinstance(task, Classification):
        truth = cases.set_index("case")["truth"].astype(int)
        scores, extra = score_classes(predictions, truth, task, positive)
    elif isinstance(task, Measurement):
        scores, extra = score_measurements(predictions, measurements(cases, task.truth))
    else:
        masks, extra = match_masks(predictions, cases)
        scores = score_cases(_references(cases, data), masks, _scoring(task, metrics), cores)
    failed = scores[scores["status"].isin(catalogue.FAILURES)]
    if len(failed) == len(scores):
        raise FileError(predictions, _explain_total_failure(failed, extra))
    ignored = pd.DataFrame({"case": extra, "status": "extra", "detail": "is not a scored case"})
    problems = pd.concat([failed[["case", "status", "detail"]].drop_duplicates(), ignored])
    return scores.drop(columns="detail"), problems


def _references(cases: pd.DataFrame, data: Path) -> dict[str, Reference]:
    return {
        case: BlankReference(shape, data / image) if (shape := blank_shape(truth)) else data / truth
        for case, image, truth in cases[["case", "image", "truth"]].to_numpy()
    }


def _scoring(task: Segmentation, metrics: Sequence[str]) -> MaskScoring:
    names = [name for name in catalogue.MASK if name in metrics]
    if set(metrics) & set(catalogue.POOLED):
        names += catalogue.PIXEL_COUNTS
    return MaskScoring(sorted(task.labels), names, task.regions, task.tolerance_mm)


def match_masks(folder: Path, cases: pd.DataFrame) -> tuple[dict[str, Path], list[str]]:
    """Masks by case. They may all be named after the cases, the images or the references."""
    masks = find_masks(folder)
    namings = [[case_key(name) for name in cases[column]] for column in ("case", "image", "truth")]
    for twice in pd.Series(namings[0])[lambda keys: keys.duplicated()]:
        raise FileError(folder, f"cannot tell two cases apart, which both match files as '{twice}'")
    distinct = [keys for keys in namings if len(set(keys)) == len(keys)]
    keys = max(distinct, key=lambda keys: len(masks.keys() & set(keys)))
    matched = {
        case: masks[key] for case, key in zip(cases["case"], keys, strict=True) if key in masks
    }
    return matched, sorted(masks.keys() - set(keys))


def _explain_total_failure(failed: pd.DataFrame, extra: list[str]) -> str:
    tried = failed[failed["status"] != "missing"]
    if len(tried):
        return (
            f"holds no usable prediction. For '{tried['case'].iloc[0]}': {tried['detail'].iloc[0]}"
        )
    found = f" It has {some(extra)}." if extra else ""
    return f"holds no prediction for any of the cases {some(failed['case'].unique())}.{found}"
