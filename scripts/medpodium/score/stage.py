"""Scoring one task of a benchmark: its truth once, and each method against it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from medpodium.config import metrics as catalogue
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.data.table import blank_shape, measurements, scored_cases
from medpodium.io.errors import FileError, some
from medpodium.io.matching import case_key, match_masks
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
        masks, extra = masks_by_case(predictions, cases)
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


def masks_by_case(folder: Path, cases: pd.DataFrame) -> tuple[dict[str, Path], list[str]]:
    """Masks by case, and the other files. All are named after the cases, images or references."""
    keys = cases[["case", "image", "truth"]].map(case_key).set_axis(cases["case"])
    for twice in keys["case"][keys["case"].duplicated()]:
        raise FileError(folder, f"cannot tell two cases apart, which both match files as '{twice}'")
    namings = [keys[column] for column in keys if keys[column].is_unique]
    masks, extra = match_masks(folder, set().union(*namings))
    owners = ({key: case for case, key in naming.items() if key in masks} for naming in namings)
    best, *others = sorted(owners, key=len, reverse=True)
    for other in others:
        in_doubt = len(best) < len(cases) or len(other) == len(cases)
        for key in (key for key in best if in_doubt and other.get(key, best[key]) != best[key]):
            raise FileError(
                masks[key],
                f"could be the mask of case '{best[key]}' or of '{other[key]}', as one is named "
                "like the other's file. Give the cases other names, or their files' own.",
            )
    unused = [path.name for key, path in masks.items() if key not in best]
    return {case: masks[key] for key, case in best.items()}, sorted(map(case_key, extra + unused))


def _explain_total_failure(failed: pd.DataFrame, extra: list[str]) -> str:
    tried = failed[failed["status"] != "missing"]
    if len(tried):
        return (
            f"holds no usable prediction. For '{tried['case'].iloc[0]}': {tried['detail'].iloc[0]}"
        )
    found = f" It has {some(extra)}." if extra else ""
    return f"holds no prediction for any of the cases {some(failed['case'].unique())}.{found}"
