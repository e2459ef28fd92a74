"""How fast ranking is.

    make speed SPEED="ranking.py [resampling|scale]"

`resampling` sets the engine against a pandas groupby for each of the same draws. `scale` times
whole analyses of 40 methods on more and more cases, each in a process of its own.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # idle threads count as CPU time

import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from lines import Line, show, timed

from medpodium.config.metrics import POOLED
from medpodium.config.tasks import AnyTask, Classification, Segmentation
from medpodium.rank.analysis import analyse
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine
from medpodium.rank.kinds import build_field
from medpodium.rank.sheet import read_sheet
from medpodium.rank.table import rank_table
from support.ranking import FETA, case_table, feta_arrays, long_table, mask_tables

DICE = Segmentation(labels={1: "lesion"}, metrics="dice")
AT_SCALE: dict[str, AnyTask] = {
    "Dice from a CSV file": DICE,
    "detection, by F1": Classification(classes=["no", "yes"], metrics=[*POOLED, "auroc"]),
    "pixels, by pooled F1": Segmentation(labels={1: "a"}, rank_by="f1", metrics=[*POOLED, "dice"]),
}
METHODS = 40


def mean_then_rank(drawn: pd.DataFrame) -> pd.Series:
    return drawn.groupby("method")["value"].mean().rank(method="min", ascending=False)


def label_rank_sum(drawn: pd.DataFrame) -> pd.Series:
    means = drawn.groupby(["metric", "label", "method"])["value"].mean()
    ranks = means.groupby(["metric", "label"]).rank(method="min", ascending=False)
    return ranks.groupby("method").sum().rank(method="min")


def with_groupby(scores: pd.DataFrame, draws: np.ndarray, protocol: Callable) -> np.ndarray:
    """Keys are categories and each case's rows are known, so a draw is a `take` and a groupby."""
    rows = np.array([places for _, places in sorted(scores.groupby("case").indices.items())])
    lower = scores["metric"].isin(["hd95_mm", "euler_difference"])
    table = scores[["method", "label", "metric"]].astype("category")
    table["value"] = scores["value"].mask(lower, np.negative)
    return np.array([protocol(table.take(rows.repeat(each, axis=0).ravel())) for each in draws]).T


def compare(title: str, task: AnyTask, methods: dict, protocol: Callable) -> Line:
    scores, truth, cases = mask_tables(methods)
    field = build_field(task, read_sheet(scores, truth, cases), truth)
    draws = list(bootstrap(len(cases), 1000, seed=0))

    def with_engine() -> np.ndarray:
        return Engine(field, Patients(field.sheet.group), [field.rule]).run(draws).ranks[field.rule]

    ranking = scores[scores["metric"].isin(field.rule.rank_by)]
    counts = np.vstack(draws).astype(int)
    slow, expected = timed(lambda: with_groupby(ranking, counts, protocol), repeats=1)
    fast, found = timed(with_engine, repeats=21)
    np.testing.assert_array_equal(found, expected)
    return Line(title, f"{1000 * fast:.1f} ms against {slow:.2f} s", slow / fast, at_least=200)


def resampling() -> Iterator[Line]:
    random = np.random.default_rng(0)
    feta = {f"team{number:02}": feta_arrays(random, 180) for number in range(16)}
    dice = {name: {"dice": arrays["dice"][:1]} for name, arrays in feta.items()}
    yield compare("mean-then-rank, 1,000 resamples, against groupby", DICE, dice, mean_then_rank)
    yield compare("FeTA's whole protocol", FETA, feta, label_rank_sum)


def made_up_scores(task: AnyTask, names: pd.Series, truth: np.ndarray) -> pd.DataFrame:
    """A long table whose text columns are categories."""
    random, shape = np.random.default_rng(0), (METHODS, len(names))
    if isinstance(task, Classification):
        chance = 0.3 * truth + 0.7 * random.random(shape)
        metrics = {"truth": np.broadcast_to(truth, shape), "predicted": chance > 0.5}
        metrics["probability"] = chance
    else:
        metrics = {"dice": random.beta(8, 2, shape)}
        if task is not DICE:
            tp, fp = random.integers(0, 5000, (2, *shape))
            metrics |= {"tp": tp, "fp": fp, "fn": 5000 - tp, "tn": 45176 - fp}
    label = "" if isinstance(task, Classification) else "1"
    axes = {"metric": list(metrics), "method": [f"team{number}" for number in range(METHODS)]}
    axes |= {"case": names, "label": [label], "status": ["ok"]}
    index = pd.MultiIndex.from_product(list(axes.values()))
    columns = zip(axes, index.codes, index.levels, strict=True)
    scores = pd.DataFrame({name: pd.Categorical.from_codes(*rest) for name, *rest in columns})
    return scores.assign(value=np.concatenate(list(metrics.values()), axis=None))


def analyse_at_scale(title: str, count: int) -> tuple[float, float]:
    """CPU seconds of one analysis, and peak gigabytes of the process, its input included."""
    task, cases = AT_SCALE[title], case_table(count)
    positive = 1.0 * (np.arange(count) % 8 == 0)
    scores = made_up_scores(task, cases["case"], positive)
    columns = {"value": positive, "size": 5000, "total": 50176, "diagonal": 317}
    truth = long_table(columns, [scores["label"][0]], count)
    with tempfile.TemporaryDirectory() as folder:
        if task is DICE:
            scores[["method", "case", "value"]].to_csv(Path(folder, "dice.csv"), index=False)
            del scores
        start = time.process_time()
        if task is DICE:
            rank_table(Path(folder, "dice.csv"))
        else:
            analyse(task, scores, truth, cases)
        seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def scale() -> Iterator[Line]:
    for title in AT_SCALE:
        for count in (30_000, 120_000):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, memory = pool.submit(analyse_at_scale, title, count).result()
            work = f"{METHODS} methods, {count:,} cases, {title}"
            yield Line(work, f"{seconds:.1f} CPU s, {memory:.2f} GB")


if __name__ == "__main__":
    parts = {"resampling": resampling, "scale": scale}
    show("Ranking", (line for part in sys.argv[1:] or parts for line in parts[part]()))
