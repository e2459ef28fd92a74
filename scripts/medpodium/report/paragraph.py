"""The methods paragraph: a task's protocol, in sentences that a paper can take as they are."""

from medpodium.audit.findings import PARTIAL
from medpodium.config.metrics import POOLED, Scale, known_metric
from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.rank.ordinal import POWERS
from medpodium.report.leaks import leak_sentence
from medpodium.report.results import TaskResults
from medpodium.report.words import listing, metric_title, plural

_SCHEMES = {
    "mean-then-rank": "{}",
    "median-then-rank": "the median over cases of {}",
    "rank-then-mean": "the mean of their ranks on each case's {}",
    "rank-then-median": "the median of their ranks on each case's {}",
    "test-then-rank": "the share of rivals beaten on {} in one-sided Wilcoxon tests at 0.05",
    "label-rank-sum": "the sum over labels and metrics of their ranks on each label's mean {}",
}
_TESTS = {
    "wilcoxon": "Wilcoxon signed-rank tests on each patient's mean",
    "permutation": "permutation tests that exchange two methods' results patient by patient and "
    "recompute the score ({draws:,.0f} draws)",
    "rank-permutation": "permutation tests that exchange two methods' mean ranks on each case, "
    "patient by patient ({draws:,.0f} draws)",
}


def methods_paragraph(results: TaskResults) -> str:
    parts = (_data, _scores, _ranking, _failures, _inference, _runs, _exceptions)
    return " ".join(filter(None, (part(results) for part in parts)))


def evaluation(results: TaskResults) -> str:
    """Which cases are scored."""
    definition = results.definition
    if definition.get("evaluation") == "cross_validation":
        return f"{definition['folds']}-fold cross-validation"
    if definition.get("evaluation") == "holdout":
        return f"seeded {100 * definition['test_share']:.3g}% holdout"
    return "test set" if definition else ""


def _data(results: TaskResults) -> str:
    summary, definition = results.summary, results.definition
    size = plural(summary["cases"], "case")
    if summary["patients"] < summary["cases"]:
        size += f" from {plural(summary['patients'], 'patient')}"
    text = f"We evaluated {plural(summary['methods'], 'method')} on {size}"
    if definition:
        source = definition["title"] + (f" ({each})" if (each := definition["citation"]) else "")
        text += (
            f" of made-up data in the layout of {source}" if results.made_up else f" of {source}"
        )
        text += f", split {definition['split']}" if definition["split"] else ""
        whole = " with patients kept whole" if summary["patients"] < summary["cases"] else ""
        text += {
            "test_set": ", using its test set",
            "holdout": f", using a {evaluation(results)}{whole}",
            "cross_validation": f". Every case was scored once, baselines by {evaluation(results)}"
            f"{whole}, and scores pool all folds",
        }[definition["evaluation"]]
    if summary["patients"] == summary["cases"]:
        text += ". Each case counts as one patient"
    if results.audit and results.audit.dropped:
        dropped = plural(results.audit.dropped, "case")
        text += (
            f". We kept {dropped} that shared a patient or an image with another split out of the "
            "baselines' training and validation, though not out of other methods'"
        )
    if results.audit and not results.made_up and PARTIAL & results.audit.counts.keys():
        text += ". The cases or splits are not all those of the official data set"
    return " ".join([f"{text}.", *definition.get("caveats", [])])


def _scores(results: TaskResults) -> str:
    task, sentences = results.task, []
    if isinstance(task, Classification):
        sentences.append(
            f"The positive class is {results.positive_class}."
            if results.positive_class
            else "Metrics other than accuracy and kappa are means over each class against the "
            "rest. A class with no case is left out of sensitivity, balanced accuracy and AUROC, "
            "and unless it was predicted, of precision and F-scores."
        )
        if not results.positive_class and (kappas := [n for n in results.metrics if n in POWERS]):
            sentences.append(
                f"For {_titles(kappas)}, classes are in the order {listing(task.classes, 12)}."
            )
        if "score" in results.metrics:
            sentences.append("The score is the mean of Cohen's kappa, F1 and specificity.")
    elif pooled := [name for name in results.metrics if task and name in POOLED]:
        sentences.append(f"Pixel counts were pooled over all cases for {_titles(pooled)}.")
    if isinstance(task, Segmentation):
        if "surface_dice" in results.metrics:
            sentences.append(f"The tolerance of surface Dice is {task.tolerance_mm:g}.")
        if "euler_difference" in results.metrics:
            against = "fixed anatomical values" if task.euler_anatomy else "the reference mask"
            sentences.append(f"The Euler characteristic was compared with {against}.")
    if isinstance(task, Measurement):
        sentences.append("The error is the absolute difference as a percentage of the true value.")
    return " ".join(sentences)


def _ranking(results: TaskResults) -> str:
    summary, rank_by = results.summary, results.rank_by
    if not results.ranked:
        return "No method was ranked."
    scheme = summary["scheme"]
    criterion = _SCHEMES[scheme].format(listing([_criterion(name, results) for name in rank_by]))
    if len(rank_by) > 1 and scheme != "label-rank-sum":
        criterion += ", one metric at a time, and then by the mean of those ranks"
    protocol = {
        "default": "",
        "custom": " This protocol is our own, not the benchmark's.",
    }.get(summary["protocol"], f" This is the protocol named '{summary['protocol']}'.")
    return f"Methods were ranked by {criterion}; ties take the lowest rank.{protocol}"


def _criterion(metric: str, results: TaskResults) -> str:
    is_per_case = not results.rows("boxes", metric=metric).empty
    mean = "mean " if is_per_case and results.summary["scheme"] == "mean-then-rank" else ""
    better = "lower" if results.lower_is_better else "higher"
    direction = "" if known_metric(metric) else f" ({better} is better)"
    return mean + metric_title(metric, inside=True) + direction


def _failures(results: TaskResults) -> str:
    task = results.task
    if isinstance(task, Classification):
        is_ordered = not results.positive_class and POWERS.keys() & results.metrics
        worst = ", and for weighted kappa as the one that lowers it most" * bool(is_ordered)
        return f"A missing or unreadable prediction counted as a wrong class{worst}."
    if results.missing is not None:
        return f"A missing value counted as {results.missing:g}, and ranked last on its case."
    prices: dict[str, list[str]] = {}
    for name in results.rank_by:
        prices.setdefault(_price(name, results), []).append(name)
    costs = listing([f"{price} for {_titles(names)}" for price, names in prices.items()])
    lacking = isinstance(task, Segmentation) and task.empty_is_failure
    lacking = lacking and not POOLED.keys() >= set(results.rank_by)
    also = ", and so did a label that a prediction lacked" if lacking else ""
    last = " It ranked last on its case." * results.summary["scheme"].startswith("rank-then")
    return f"A missing or unusable result counted as {costs}{also}.{last}"


def _price(name: str, results: TaskResults) -> str:
    metric = known_metric(name)
    if results.task and name in POOLED:
        return "wrong on every pixel"
    if results.task and name == "r2":
        return "twice the worst real residual (at least the true value)"
    if not metric or metric.scale is Scale.AGREEMENT:
        return "the worst value in the table"
    if metric.scale is Scale.SHARE:
        return "0"
    task = results.task
    if metric.scale is Scale.DISTANCE and isinstance(task, Segmentation):
        floor = "" if task.empty_is_failure else " (at least the image's diagonal)"
        return f"twice the worst real value{floor}"
    return "twice the worst real value" + " (at least 100%)" * isinstance(task, Measurement)


def _inference(results: TaskResults) -> str:
    summary, count = results.summary, len(results.ranked)
    text = "With one patient, there are no intervals."
    if summary["patients"] > 1:
        text = (
            f"The 95% intervals of scores are expanded percentile intervals from "
            f"{summary['resamples']:,.0f} bootstrap resamples of patients "
            f"(seed {summary['seed']:.0f}), with the protocol rerun on each at the same prices "
            "for failures."
        )
    if count < 2:
        return text
    test = _TESTS[summary["test"]].format(draws=summary["permutations"])
    return (
        f"{text} A rank's interval counts the rivals that are ahead or behind by bootstrap "
        "intervals that hold for all of the method's gaps at once. "
        f"Methods were compared by one-sided paired {test}, at the 5% level with Holm's "
        f"correction over all {count * (count - 1):,} ordered pairs."
    )


def _runs(results: TaskResults) -> str:
    if not results.has_runs:
        return ""
    return (
        "For a method with several runs, each run was scored alone, and we give the mean and the "
        "sample standard deviation. A p-value is the mean over all pairs of two methods' runs. "
        "Intervals cover the choice of patients, not that of seeds."
    )


def _exceptions(results: TaskResults) -> str:
    failed, skipped = results.teams_that("failed"), results.teams_that("skipped")
    unranked = [name for name in results.methods if name not in [*results.ranked, *failed]]
    sentences = [f"We show {listing(unranked, 6)} without a rank."] if unranked else []
    if failed:
        sentences.append(
            f"We did not rank {plural(len(failed), 'team')} with no usable prediction."
        )
    if skipped:
        sentences.append(f"{plural(len(skipped), 'team')} skipped the task.")
    sentences += filter(None, [leak_sentence(results)])
    sentences += results.task.caveats if results.task else []
    return " ".join([*sentences, "The analysis was made with medpodium."])


def _titles(metrics: list[str]) -> str:
    return listing([metric_title(name, inside=True) for name in metrics])
