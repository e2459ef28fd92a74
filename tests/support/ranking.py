"""The three tables that the rank stage reads, made from arrays. NaN is a missing prediction."""

import numpy as np
import pandas as pd

from medpodium.config.tasks import Classification, Measurement, Segmentation

FETA_METRICS = ["dice", "hd95", "volume_similarity", "euler_difference"]
ANATOMY = {1: 1, 2: 2, 3: 1, 4: 1, 5: 1, 6: 1, 7: 1}
FETA = Segmentation(
    labels={label: f"tissue {label}" for label in range(1, 8)},
    rank_by=FETA_METRICS,
    metrics=FETA_METRICS,
    scheme="label-rank-sum",
    empty_is_failure=True,
    protocol="page",
    other_protocols={"paper": {"rank_by": FETA_METRICS, "euler_anatomy": ANATOMY}},
)
BIOMETRY = Measurement(truth=["LCC", "HV"], scheme="rank-then-mean")
CLASS_METRICS = [
    *("accuracy", "precision", "sensitivity", "specificity"),
    *("f1", "f2", "kappa", "score", "auroc"),
    *("balanced_accuracy", "macro_f1", "weighted_kappa", "linear_kappa"),
]


def classification(rank_by="f1", classes=2):
    return Classification(classes=list("abcde"[:classes]), rank_by=rank_by, metrics=CLASS_METRICS)


def case_table(count, **columns):
    names = [f"case{number:06}" for number in range(count)]
    return pd.DataFrame({"case": names, "group": names, "fold": ""} | columns).astype(str)


def long_table(values, labels, count, **columns):
    """Rows by label and case, with a column for each array."""
    index = pd.MultiIndex.from_product([labels, case_table(count)["case"]], names=["label", "case"])
    shape = (len(labels), count)
    cells = {
        name: np.broadcast_to(each, shape).ravel() for name, each in (values | columns).items()
    }
    return pd.DataFrame(cells, index=index).reset_index()


def score_table(methods, labels, count):
    """`methods` holds each one's arrays by metric, and optionally its `status`."""
    tables = []
    for method, arrays in methods.items():
        arrays = dict(arrays)
        status = arrays.pop("status", "ok")
        failed = np.isnan(np.asarray(next(iter(arrays.values())), float))
        status = np.where(failed & (np.asarray(status) == "ok"), "missing", status)
        for metric, values in arrays.items():
            values = np.where(failed, np.nan, values)
            tables.append(
                long_table({"value": values, "status": status}, labels, count).assign(
                    method=method, metric=metric
                )
            )
    return pd.concat(tables, ignore_index=True)


def class_tables(truth, predicted, probability=None, **columns):
    """A method's probabilities are by case, or with more than two classes by case and class."""
    methods = {}
    for name, answers in predicted.items():
        given = np.asarray((probability or {}).get(name, np.nan), float)
        chances = (
            {f"probability_{number}": each for number, each in enumerate(given.T)}
            if given.ndim == 2
            else {"probability": given}
        )
        methods[name] = {"predicted": answers, "truth": truth} | chances
    count = len(truth)
    true = long_table({"value": truth}, [""], count)
    return score_table(methods, [""], count), true, case_table(count, **columns)


def mask_tables(methods, size=10, total=100, diagonal=50.0, **columns):
    first = next(iter(next(iter(methods.values())).values()))
    labels, count = np.atleast_2d(first).shape
    labels = [str(label + 1) for label in range(labels)]
    truth = long_table({"size": size, "total": total, "diagonal": diagonal}, labels, count)
    return score_table(methods, labels, count), truth, case_table(count, **columns)


def length_tables(truth, predicted, **columns):
    """Arrays are by length and case. NaN in the truth is a length that was not measured."""
    truth = np.asarray(truth, float)
    labels, count = BIOMETRY.truth[: len(truth)], truth.shape[1]
    methods = {
        name: {"predicted": each, "truth": truth, "error_percent": 100 * abs(each - truth) / truth}
        for name, each in predicted.items()
    }
    true = long_table({"value": truth}, labels, count).dropna()
    scores = score_table(methods, labels, count).merge(true[["label", "case"]])
    return scores, true, case_table(count, **columns)


def feta_arrays(random, count, labels=7):
    """One made-up method's values on every FeTA metric."""
    shape = (labels, count)
    return {
        "dice": random.beta(8, 2, shape),
        "hd95_mm": random.lognormal(1, 0.5, shape),
        "volume_similarity": random.beta(12, 1, shape),
        "euler_difference": random.poisson(20, shape).astype(float),
    } | {f"betti{number}": random.poisson(4, shape).astype(float) for number in range(3)}


def with_runs(tables):
    """Makes a method that is named `unet@0` the run 0 of `unet`."""
    scores, *others = tables
    names = scores["method"].str.partition("@")
    return scores.assign(method=names[0], run=names[2]), *others


def by_method(table):
    return table.set_index("method")
