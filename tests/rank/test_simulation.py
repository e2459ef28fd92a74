"""Error rates and coverage on made-up patients, who have several cases that are alike."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from medpodium.config.tasks import Segmentation
from medpodium.rank.draws import Patients, bootstrap
from medpodium.rank.engine import Engine
from medpodium.rank.intervals import interval, rank_interval
from medpodium.rank.kinds import build_field
from medpodium.rank.runs import Runs
from medpodium.rank.sheet import Sheet
from medpodium.rank.significance import holm, p_values
from medpodium.rank.wilcoxon import wilcoxon
from support.ranking import case_table, classification, long_table

pytestmark = pytest.mark.slow
TRIALS = 1000
DISTANCE = Segmentation(labels={1: "a"}, rank_by="hd95", metrics="hd95")
RANK_SUM = Segmentation(
    labels={1: "a", 2: "b"}, rank_by=["hd95", "assd"], metrics="hd95", scheme="label-rank-sum"
)


class Study:
    """Patients with one to five cases. A method's luck is mostly with the patient, not the case."""

    def __init__(self, task, methods, patients, runs=()):
        self.task, self.random = task, np.random.default_rng(0)
        self.group = np.repeat(np.arange(patients), np.arange(patients) % 5 + 1)
        self.patients = Patients(self.group)
        labels = [str(label) for label in getattr(task, "labels", [""])]
        self.shape = (methods, len(labels), len(self.group))
        self.truth = long_table({"diagonal": 100.0}, labels, len(self.group))
        names, status = list("abcdefgh"[:methods]), np.zeros(self.shape, np.int8)
        cases = case_table(len(self.group))
        runs = Runs(runs or [1] * methods)
        self.sheet = Sheet(
            names[: runs.methods], runs.methods, labels, cases, self.group, {}, status, runs, names
        )

    def luck(self):
        """Standard normal, with parts of the patient, of the method on them, and of the case."""
        normal, patients = self.random.normal, self.patients.count
        shared = 0.6 * normal(size=patients) + 0.7 * normal(size=(self.shape[0], 1, patients))
        return shared[..., self.group] + np.sqrt(0.15) * normal(size=self.shape)

    def distances(self, means=1.0):
        """Log-normal, with a skewness of 1.75."""
        values = {
            name: np.reshape(means, (-1, 1, 1)) * np.exp(0.5 * self.luck() - 0.125)
            for name in self.task.rank_by
        }
        return build_field(self.task, replace(self.sheet, values=values), self.truth)

    def classes(self):
        """40% of patients are positive, and 80% of answers are right: F1 is 0.64 / 0.84."""
        truth = (self.random.random(self.patients.count) < 0.4)[self.group]
        margin = np.where(truth, 1, -1) * (0.8416212335729143 + self.luck())
        values = {"predicted": 1.0 * (margin > 0), "probability": 1 / (1 + np.exp(-margin))}
        sheet = replace(self.sheet, values=values)
        return build_field(self.task, sheet, self.truth.assign(value=truth))

    def outcomes(self, field, trial):
        engine = Engine(field, self.patients, [field.rule], field.rule.rank_by)
        return engine.observed(), engine.run([draws(self.patients.count, seed=trial % 10)])


@cache
def draws(patients, seed):
    return np.vstack(list(bootstrap(patients, 1000, seed)))


def report(name, share):
    print(f"\n{name}: {share:.1%}")
    return share


@pytest.mark.parametrize(("methods", "trials"), [(2, TRIALS), (4, TRIALS // 2)])
@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("mean", DISTANCE),
        ("F1", classification("f1")),
        ("rank sum", RANK_SUM),
        ("AUROC", classification("auroc")),
    ],
)
def test_equal_methods_seldom_differ(name, task, methods, trials):
    """Any claim at all counts as an error here, which is stricter than naming a winner."""
    study = Study(task, methods, patients=30)
    make = study.classes if task.kind == "classification" else study.distances
    claims = [(holm(p_values(make(), study.patients, n)) < 0.05).any() for n in range(trials)]
    allowed = 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)
    assert report(f"false claims, {name}, {methods} methods", np.mean(claims)) <= allowed


@pytest.mark.parametrize(
    ("name", "task"), [("mean", DISTANCE), ("F1", classification("f1")), ("rank sum", RANK_SUM)]
)
def test_nor_do_equal_methods_with_one_run_and_five(name, task):
    study, trials = Study(task, 6, patients=30, runs=[1, 5]), 150
    make = study.classes if task.kind == "classification" else study.distances
    claims = [(holm(p_values(make(), study.patients, n)) < 0.05).any() for n in range(trials)]
    assert report(f"false claims, {name}, one run against five", np.mean(claims)) <= 0.05


def test_a_test_of_averages_over_runs_would_fail_that():
    random, runs, weights = np.random.default_rng(0), Runs([1, 5]), np.ones((1, 100))
    claims = []
    for _ in range(TRIALS):
        dice = np.where(random.random((6, 100)) < 0.08, 0, random.beta(20, 3, (6, 100)))
        of_averages = wilcoxon(runs.mean(dice), weights, Runs([1, 1]))
        ours = runs.mean_of_pairs(wilcoxon(dice, weights, runs))
        claims.append([(holm(p[..., 0]) < 0.05).any() for p in (of_averages, ours)])
    theirs, ours = np.mean(claims, axis=0)
    assert report("false claims, skewed Dice, by a test of averages", theirs) > 0.5
    assert report("and by the mean of p", ours) <= 0.05


@pytest.mark.parametrize("runs", [1, 3])
def test_several_runs_cost_little_power(runs):
    study = Study(DISTANCE, 2 * runs, patients=60, runs=[runs, runs])
    fields = (study.distances(np.repeat([1, 1.25], runs)) for _ in range(300))
    found = [holm(p_values(field, study.patients, 0))[0, 1] < 0.05 for field in fields]
    assert report(f"power, {runs} runs each", np.mean(found)) > 0.75


def test_taking_cases_for_patients_would_fail_that():
    study = Study(DISTANCE, 2, patients=30)
    cases = Patients(np.arange(len(study.group)))
    claims = [(holm(p_values(study.distances(), cases, 0)) < 0.05).any() for _ in range(300)]
    assert report("false claims with patients ignored", np.mean(claims)) > 0.15


@pytest.mark.parametrize(("name", "task"), [("mean", DISTANCE), ("rank sum", RANK_SUM)])
def test_a_real_lead_is_found(name, task):
    study = Study(task, 2, patients=60)
    found = [holm(p_values(study.distances([1, 1.4]), study.patients, n))[0, 1] for n in range(100)]
    assert report(f"power, {name}", np.mean(np.array(found) < 0.05)) > 0.9


@pytest.mark.parametrize(
    ("metric", "task", "true"), [("hd95", DISTANCE, 1.0), ("f1", classification(), 0.64 / 0.84)]
)
def test_intervals_cover_the_true_score(metric, task, true):
    study = Study(task, 1, patients=60)
    make = study.classes if task.kind == "classification" else study.distances
    covered = []
    for trial in range(3 * TRIALS):
        low, high = interval(study.outcomes(make(), trial)[1].scores[metric], 60)[:, 0]
        covered.append(low <= true <= high)
    assert report(f"coverage, {metric}", np.mean(covered)) >= 0.92


@pytest.mark.parametrize("task", [DISTANCE, RANK_SUM], ids=["mean", "rank sum"])
@pytest.mark.parametrize("step", [1e-6, 0.15])
def test_intervals_cover_every_true_rank(task, step):
    study = Study(task, 6, patients=60)
    true, covered, by_percentiles, width = np.arange(1, 7), [], [], []
    for trial in range(TRIALS):
        field = study.distances((1 + step) ** true)
        observed, resampled = study.outcomes(field, trial)
        low, high = rank_interval(observed.merit[field.rule][:, 0], resampled.merit[field.rule], 60)
        covered.append((low <= true) & (true <= high))
        width.append(np.mean(high - low + 1))
        low, high = np.quantile(resampled.ranks[field.rule], [0.025, 0.975], axis=1)
        by_percentiles.append((low <= true) & (true <= high))
    report("percentiles of resampled ranks would give", np.mean(by_percentiles, axis=0).min())
    worst = np.mean(covered, axis=0).min()
    assert report(f"least coverage of a rank, {task.scheme}, steps of {step}", worst) >= 0.92
    assert step < 0.1 or np.mean(width) < 3.5
