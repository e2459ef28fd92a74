"""A method's best, median and worst case."""

from typing import NamedTuple

import pandas as pd

from medpodium.config.metrics import FAILURES, MASK, Scale, without_unit
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.report.words import decimals, metric_title, number

_MOST_LENGTHS = 8


class Pick(NamedTuple):
    role: str
    case: str
    lines: list[str]


def pick_cases(task: AnyTask, scores: pd.DataFrame) -> list[Pick]:
    """From one method's `scores.csv`. A failed case has nothing to show, and is left out."""
    failed = scores["case"][scores["status"].isin(FAILURES)]
    scores = scores[~scores["case"].isin(failed)]
    if scores.empty:
        return []
    if isinstance(task, Classification):
        merit = _class_merit(_by_metric(scores))
    elif isinstance(task, Measurement):
        merit = -_by_metric(scores)["error_percent"].groupby("case").mean()
    else:
        metric, values = _mask_values(task, scores)
        merit = -values if MASK[without_unit(metric)].lower_is_better else values
    order = merit.sort_index().sort_values(ascending=False, kind="stable").index
    places = {len(order) // 2: "Median", len(order) - 1: "Worst", 0: "Best"}
    return [
        Pick(role, order[place], _describe(task, scores[scores["case"] == order[place]]))
        for place, role in sorted(places.items())
    ]


def criterion(task: AnyTask) -> str:
    """What makes a case better, for the page to say."""
    if isinstance(task, Classification):
        return "Cases go by whether the class is right, then by the true class's probability."
    if isinstance(task, Measurement):
        return "Cases go by their mean error. Each line gives the predicted value for the true one."
    return (
        "Cases go by the mean over labels of the score shown. A label that both masks lack is "
        "left out. In both pictures, white lines are the reference's borders."
    )


def _by_metric(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.pivot(index=["case", "label"], columns="metric", values="value")


def _true_chance(values: pd.DataFrame) -> pd.Series:
    truth = values["truth"]
    if "probability" in values:
        return values["probability"].where(truth == 1, 1 - values["probability"])
    chance = pd.Series(float("nan"), values.index)
    for label in truth.unique():
        chance = chance.mask(truth == label, values.get(f"probability_{label:.0f}", chance))
    return chance


def _class_merit(values: pd.DataFrame) -> pd.Series:
    is_right = values["truth"] == values["predicted"]
    return (2 * is_right + _true_chance(values).fillna(0)).droplevel("label")


def _mask_values(task: Segmentation, scores: pd.DataFrame) -> tuple[str, pd.Series]:
    """The first metric that one case has a value of. A task of pooled metrics alone gets Dice."""
    telling = scores[scores["status"] != "both_empty"]
    values = _by_metric(telling if len(telling) else scores)
    columns = {without_unit(name): name for name in values}
    for name in [*task.shown_metrics, *task.needed_metrics]:
        if name in MASK and MASK[name].scale is not Scale.COUNT:
            return columns[name], values[columns[name]].groupby("case").mean()
    dice = 2 * values["tp"] / (2 * values["tp"] + values["fp"] + values["fn"])
    return "dice", dice.fillna(1).groupby("case").mean()


def _describe(task: AnyTask, scores: pd.DataFrame) -> list[str]:
    if isinstance(task, Segmentation):
        metric, means = _mask_values(task, scores)
        return [f"{metric_title(metric)} {number(means.iloc[0], decimals(means))}"]
    values = _by_metric(scores)
    if isinstance(task, Measurement):
        rows = values.droplevel("case").reindex(task.truth).dropna().head(_MOST_LENGTHS)
        lengths = [
            f"{row.Index}: {row.predicted:.4g} for {row.truth:.4g}" for row in rows.itertuples()
        ]
        return [f"Mean error {values['error_percent'].mean():.1f}%", *lengths]
    truth, predicted = (task.classes[int(values[name].iloc[0])] for name in ("truth", "predicted"))
    lines = [f"True: {truth}", f"Predicted: {predicted}" + " (wrong)" * (truth != predicted)]
    chance = _true_chance(values).dropna()
    return lines + [f"P(true class) = {each:.3f}" for each in chance]
