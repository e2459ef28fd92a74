"""Each method's mean scores, in which a failed case counts as the worst outcome."""

import numpy as np
import pandas as pd

from medpodium.config.metrics import FAILURES, MASK, Scale, without_unit


def summarise(scores: pd.DataFrame, failed_references: pd.DataFrame) -> pd.DataFrame:
    """`method, label, metric, mean, cases, failed, mean_present, cases_present`.

    `mean` is over all cases, and `mean_present` over those whose reference has the label.
    `failed_references` is `describe_references` of at least the cases that some method failed.
    """
    failed = scores["status"].isin(FAILURES).to_numpy()
    present = scores["status"].isin(("ok", "empty_prediction")).to_numpy(copy=True)
    values = scores["value"].to_numpy(copy=True)
    if failed.any():
        failures = scores[failed].merge(failed_references, how="left", on=["case", "label"])
        present[failed] = failures["size"] > 0
        values[failed] = _prices(failures, scores)
    rows = scores[["method", "label", "metric"]].assign(
        value=values,
        failed=failed,
        present=present,
        value_present=np.where(present, values, np.nan),
    )
    summary = rows.groupby(["method", "label", "metric"], sort=False).agg(
        mean=("value", "mean"),
        cases=("value", "size"),
        failed=("failed", "sum"),
        mean_present=("value_present", "mean"),
        cases_present=("present", "sum"),
    )
    return summary.reset_index()


def _prices(failures: pd.DataFrame, scores: pd.DataFrame) -> np.ndarray:
    """What each failed row counts as. Counts have no worst value, and are left out as NaN."""
    prices = np.full(len(failures), np.nan)
    for name, rows in failures.groupby("metric"):
        metric = MASK.get(without_unit(str(name)))
        scale = metric.scale if metric else Scale.COUNT
        if scale is Scale.SHARE:
            prices[rows.index] = 0
        elif scale is Scale.DISTANCE:
            prices[rows.index] = rows["diagonal"]
        elif scale is Scale.ERROR:
            worst = scores[scores["metric"] == name].groupby("label")["value"].max()
            prices[rows.index] = rows["label"].map(2 * worst).fillna(0).clip(lower=1)
    return prices
