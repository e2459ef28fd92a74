"""Each kind of task's metrics as measures, with every failure priced."""

import numpy as np
import pandas as pd

from medpodium.config.metrics import MASK, POOLED, Scale
from medpodium.config.tasks import AnyTask, Classification, Measurement, Segmentation
from medpodium.rank.auroc import Probabilities
from medpodium.rank.counts import MANY_CLASSES, TWO_CLASSES
from medpodium.rank.field import Answers, Field, Rule
from medpodium.rank.measures import CaseMeasure, Measure, Totals, per_case
from medpodium.rank.ordinal import POWERS, weighted_kappa
from medpodium.rank.prices import sign_of, twice_the_worst
from medpodium.rank.sheet import DOES_NOT_APPLY, STATUSES, Sheet
from medpodium.rank.sums import quotient

_EULER = "euler_difference"


def build_field(task: AnyTask, sheet: Sheet, truth: pd.DataFrame) -> Field:
    shown = [sheet.name_with_unit(name) for name in task.shown_metrics]
    protocols = {
        name: Rule(tuple(dict.fromkeys(map(sheet.name_with_unit, each.rank_by))), each.scheme)
        for name, each in task.protocols.items()
    }
    if isinstance(task, Classification):
        answers = _answers(task, sheet, truth)
        measures = class_measures(answers)
        for name in (POWERS.keys() - measures.keys()).intersection(task.needed_metrics):
            measures[name] = weighted_kappa(answers, POWERS[name])
        if "auroc" in task.needed_metrics:
            measures["auroc"] = Measure(_probabilities(sheet, answers), lambda areas: areas)
        return Field(sheet, measures, shown, protocols, answers)
    if isinstance(task, Measurement):
        return Field(sheet, _length_measures(sheet, truth), shown, protocols)
    masks = _Masks(task, sheet, truth)
    measures, aliases = masks.measures(), {}
    for name, protocol in task.protocols.items():
        if _EULER in protocol.rank_by and protocol.euler_anatomy != task.euler_anatomy:
            key = f"{_EULER} of {name}"
            measures[key], aliases[key] = masks.euler(protocol.euler_anatomy), _EULER
            rank_by = (key if metric == _EULER else metric for metric in protocols[name].rank_by)
            protocols[name] = Rule(tuple(rank_by), protocol.scheme)
    return Field(sheet, measures, shown, protocols, aliases=aliases)


def _answers(task: Classification, sheet: Sheet, truth: pd.DataFrame) -> Answers:
    predicted = np.nan_to_num(sheet.metric("predicted")[:, 0], nan=-1).astype(np.int16)
    return Answers(task.classes, sheet.truth(truth, "value")[0].astype(np.int16), predicted)


def scored_classes(answers: Answers) -> np.ndarray:
    """The classes that are set against the rest: of two, only the positive one."""
    return np.arange(len(answers.classes))[1 if len(answers.classes) == 2 else 0 :]


def class_measures(answers: Answers) -> dict[str, Measure]:
    """A failure misses the true class and raises a false alarm for every other."""
    classes = scored_classes(answers)[:, None]
    positive = (answers.truth == classes)[None]
    called, failed = answers.predicted[:, None] == classes, answers.predicted[:, None] < 0
    parts = (called & positive, (called | failed) & ~positive, positive, ~positive)
    if len(classes) == 1:
        totals, formulas = Totals(parts), TWO_CLASSES
    else:
        # Kappa needs one class for a failure. The commonest wrong one lowers it most.
        first, second = np.argsort(-positive[0].sum(axis=1), kind="stable")[:2]
        worst = np.where(answers.truth == first, second, first) == classes
        totals, formulas = Totals((*parts, called | (failed & worst))), MANY_CLASSES
    return {name: Measure(totals, formula) for name, formula in formulas.items()}


def _probabilities(sheet: Sheet, answers: Answers) -> Probabilities:
    classes = scored_classes(answers)
    names = ["probability"] if len(classes) == 1 else [f"probability_{n}" for n in classes]
    absent = np.full(sheet.status.shape, np.nan)
    given = np.concatenate([sheet.values.get(name, absent) for name in names], axis=1)
    positive = answers.truth == classes[:, None]
    values = np.where(np.isnan(given), np.where(positive, -np.inf, np.inf), given)
    values[np.isnan(given).all(axis=(1, 2))] = np.nan
    return Probabilities(values, positive)


def _length_measures(sheet: Sheet, truth: pd.DataFrame) -> dict[str, Measure]:
    true = sheet.truth(truth, "value")
    measured = ~np.isnan(true)
    errors, residuals = sheet.metric("error_percent"), np.abs(sheet.metric("predicted") - true)
    failed = measured & ~np.isfinite(errors + residuals)
    # A failure costs at least as much as answering 0, so that holding back a bad guess is no gain.
    errors, residuals = (
        np.where(failed, np.maximum(twice_the_worst(each, failed, sheet, 0), least), each)
        for each, least in ((errors, 100.0), (residuals, true))
    )
    # Centred, so that the sum of squares loses no digits.
    mean = quotient(np.nansum(true, axis=1), measured.sum(axis=1))
    centred = np.nan_to_num(true - mean[:, None])[None]
    parts = (np.nan_to_num(residuals) ** 2, centred, centred**2, measured[None])
    return {"error_percent": per_case(errors, failed, -1), "r2": Measure(Totals(parts), _r2)}


def _r2(residual: np.ndarray, total: np.ndarray, squares: np.ndarray, n: np.ndarray) -> np.ndarray:
    spread = squares - quotient(total * total, n, 0.0)
    return 1 - quotient(residual, np.where(spread > 1e-12 * squares, spread, 0))


class _Masks:
    """The measures of a segmentation task."""

    def __init__(self, task: Segmentation, sheet: Sheet, truth: pd.DataFrame) -> None:
        self._task, self._sheet, self._truth = task, sheet, truth

    def measures(self) -> dict[str, Measure]:
        measures: dict[str, Measure] = {}
        for metric in self._task.needed_metrics:
            name = self._sheet.name_with_unit(metric)
            if metric == _EULER:
                measures[name] = self.euler(self._task.euler_anatomy)
            elif metric in MASK:
                measures[name] = self._priced(metric, self._sheet.metric(name))
        if not POOLED.keys().isdisjoint(self._task.needed_metrics):
            pixels = self._pixels()
            measures |= {name: Measure(pixels, TWO_CLASSES[name]) for name in POOLED}
        return measures

    def euler(self, anatomy: dict[int, int]) -> CaseMeasure:
        """The difference from `anatomy` for the labels that it has, else from the reference."""
        sheet = self._sheet
        by_name = {str(label): value for label, value in anatomy.items()}
        expected = np.array([by_name.get(label, np.nan) for label in sheet.labels])[:, None]
        if np.isnan(expected).all():
            return self._priced(_EULER, sheet.metric(_EULER))
        found = sheet.metric("betti0") - sheet.metric("betti1") + sheet.metric("betti2")
        values = np.where(np.isnan(expected), sheet.metric(_EULER), np.abs(found - expected))
        return self._priced(_EULER, values)

    def _priced(self, metric: str, values: np.ndarray) -> CaseMeasure:
        sheet, scale = self._sheet, MASK[metric].scale
        failed = ~np.isfinite(values) & (sheet.status != DOES_NOT_APPLY)
        if scale is Scale.COUNT:
            return per_case(values, failed, 0)
        if self._task.empty_is_failure:
            failed |= sheet.status == STATUSES.index("empty_prediction")
        price: np.ndarray | float = 0.0
        if scale is Scale.ERROR:
            price = twice_the_worst(values, failed, sheet, 1.0)
        elif scale is Scale.DISTANCE:
            diagonal = sheet.truth(self._truth, "diagonal")
            price = twice_the_worst(values, failed, sheet, diagonal)
            if not self._task.empty_is_failure:  # no file must not be cheaper than an empty one
                price = np.maximum(price, diagonal)
        priced = np.where(failed, price, values) if failed.any() else values
        return per_case(priced, failed, sign_of(metric))

    def _pixels(self) -> Totals:
        """Every pixel of a failed case is wrong."""
        size, total = (
            np.nan_to_num(self._sheet.truth(self._truth, name)) for name in ("size", "total")
        )
        tp, fp = self._sheet.metric("tp"), self._sheet.metric("fp")
        failed = np.isnan(tp) | np.isnan(fp)
        rest = total - size
        return Totals((np.where(failed, 0, tp), np.where(failed, rest, fp), size[None], rest[None]))
