"""What the methods' own jobs recorded: learning curves, and the time that each case took."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from medpodium.config.method import NETWORK_ANSWERS, TIMES
from medpodium.io.tables import load_table

CURVE_COLUMNS = ["epoch", "training_loss", "validation_loss", "validation_score"]


def load_curves(
    task: str, description: Mapping[str, Any], locations: Mapping[str, Any]
) -> dict[str, list[pd.DataFrame]]:
    """By method, a curve for each run and fold in which anything was trained."""
    curves: dict[str, list[pd.DataFrame]] = {}
    for key, entry in description["entries"][task].items():
        is_network = Path(locations["answers"][task][key]).name == NETWORK_ANSWERS
        for fold in range(description["folds"] * is_network):
            path = Path(locations["folders"][task][key], f"fold{fold}.curve.csv")
            if path.exists() and len(curve := load_table(path, CURVE_COLUMNS)):
                curve["kept"] = curve["kept"].isin(["True", "1"])
                curves.setdefault(entry["name"], []).append(curve)
    return curves


def load_times(
    task: str, description: Mapping[str, Any], locations: Mapping[str, Any]
) -> dict[str, list[float]]:
    """By method, the seconds of each case that was timed, in any run."""
    times: dict[str, list[float]] = {}
    for key, entry in description["entries"][task].items():
        folder = locations["answers"][task][key]
        if folder and (path := Path(folder, TIMES)).exists():
            seconds = load_table(path, ["seconds"])["seconds"].dropna()
            times.setdefault(entry["name"], []).extend(seconds)
    return {name: seconds for name, seconds in times.items() if seconds}
