"""What is wrong with each submission, found by scoring's own readers but with no rule run."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from medpodium.audit.stage import Splitting, audit
from medpodium.config.method import Setting
from medpodium.config.methods import Predictions
from medpodium.config.metrics import FAILURES
from medpodium.config.outside import Runnable
from medpodium.data.inventory import Source, take_inventory
from medpodium.data.private import DATA, TEST
from medpodium.data.store import store_archive
from medpodium.data.table import scored_cases
from medpodium.io.digests import ABSENT
from medpodium.io.errors import InputError, some
from medpodium.io.submitted import unpack_predictions
from medpodium.io.tables import load_table
from medpodium.score.stage import Submission, describe_truth, score_method
from medpodium.workflow.entries import Entry
from medpodium.workflow.plan import BenchmarkPlan

_NO_COPIES = pd.DataFrame(columns=["image_digest", "other_digest", "fault"], dtype=str)


@dataclass(frozen=True)
class Verdict:
    """What was seen of one entry."""

    entry: Entry
    faults: list[str] = field(default_factory=list)  # of a model, or of all cases at once
    problems: pd.DataFrame | None = None  # `case, status, detail`, if predictions were read
    cases: int = 0

    @property
    def failed(self) -> int:
        if self.problems is None:
            return 0
        return self.problems["case"][self.problems["status"] != "extra"].nunique()

    @property
    def is_sound(self) -> bool:
        return not self.faults and not self.failed


def known_cases(plan: BenchmarkPlan) -> pd.DataFrame | str:
    """The table of cases, or why they cannot be told before a run."""
    if plan.made_up:
        return "its data is made up by the run"
    table = Path("results", plan.name, "cases.csv")
    if plan.benchmark.definition.evaluation == "holdout":  # drawn after the search for copies
        return (
            load_table(table, flags=["used"])
            if table.exists()
            else f"its test set is not yet drawn in {table}"
        )
    for delivery in plan.data.deliveries.values():
        if isinstance(delivery.origin, Path):
            store_archive(delivery.origin, delivery.key, delivery.store)
        elif not delivery.store.record:
            return "its data is not yet downloaded"
    paths, source = plan.data.paths, Source.model_validate(plan.data.source())
    inventory = take_inventory(paths.get(DATA), source, paths.get(TEST))
    cases, _ = audit(inventory, _NO_COPIES, _NO_COPIES, Splitting.model_validate(plan.splitting()))
    return cases


def describe_cases(plan: BenchmarkPlan, task: str, cases: pd.DataFrame) -> str:
    """How many cases and patients are scored. Raises if a method lacks the images it needs."""
    listed = scored_cases(cases[cases["task"] == task])
    used, lacking = listed[listed["used"]], listed[listed["reason"] == "missing_file"]
    if (used["image_digest"] == ABSENT).all():
        for entry in plan.entries[task].values():
            if entry.method.needs_inputs or isinstance(entry.method, Runnable):
                example = Path(plan.data.locations()["data"], used["image"].max())
                raise InputError(
                    f"'{entry.name}' needs images, and there is none, as at {example}."
                )
    patients = used["group"].nunique()
    whose = f"of {patients:,} patients" if patients < len(used) else "each taken for one patient"
    left_out = f". Left out, as a file is missing: {some(lacking['case'])}" * bool(len(lacking))
    return f"{len(used):,} cases, {whose}{left_out}"


def check_task(
    plan: BenchmarkPlan, task: str, cases: pd.DataFrame | None, cores: int
) -> Iterator[Verdict]:
    """A verdict on each model, and on each set of ready-made predictions if `cases` are known.

    A broken reference raises.
    """
    if cases is not None:
        cases = scored_cases(cases[cases["used"] & (cases["task"] == task)])
        describe_truth(plan.task(task), cases, Path(plan.data.locations()["data"]), cores)
    for key, entry in plan.entries[task].items():
        if isinstance(entry.method, Runnable):
            setting = Setting(plan.benchmark.definition, task, plan.made_up)
            yield Verdict(entry, entry.method.faults(setting))
        elif isinstance(entry.method, Predictions) and cases is not None:
            yield _read(plan, task, key, cases, cores)


def _read(plan: BenchmarkPlan, task: str, key: str, cases: pd.DataFrame, cores: int) -> Verdict:
    entry, predictions, unpacked = plan.entries[task][key], plan.predictions(task, key), None
    with ExitStack() as stack:
        if archive := plan.archive(task, key):
            unpacked = Path(stack.enter_context(TemporaryDirectory(dir=".snakemake")))
            unpack_predictions(archive[0], unpacked / archive[0].name)
            predictions = unpacked / archive[0].name / archive[1]
        positive = getattr(entry.method, "positive", None)
        submission = Submission(predictions, unpacked, positive, team=True)
        data = Path(plan.data.locations()["data"])
        scores, problems = score_method(plan.task(task), [], cases, data, submission, cores)
    is_lost = scores["status"].isin(FAILURES).all()
    return Verdict(entry, ["no prediction is usable"] * bool(is_lost), problems, len(cases))
