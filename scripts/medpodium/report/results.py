"""What the public page may know: a run's tables of totals, and what its definitions say."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from medpodium.config.metrics import METRICS, Scale, known_metric
from medpodium.config.tasks import AnyTask, Classification, Segmentation, parse_task
from medpodium.io.tables import load_table
from medpodium.report.methods import load_curves, load_times
from medpodium.report.words import decimals, metric_title

MAIN_TABLES = ("leaderboard", "stability", "significance")  # the others lie under analysis/
_TEXT_COLUMNS = {
    *("method", "other", "better", "worse", "first", "second", "third", "winner"),
    *("metric", "quantity", "rank_by", "protocol", "scheme", "test", "kind", "name"),
    *("label", "class", "truth", "predicted", "column", "subgroup", "fold", "run"),
    *("status", "check", "detail", "positive_class", "comparable", "note"),
}
# The details of all other checks can name a case or a patient.
_PUBLIC_DETAILS = ("count", "class_absent", "empty_side")


@dataclass(frozen=True)
class Audit:
    """A task's findings, with nothing that names a case."""

    counts: dict[str, int]  # by check, the gravest first
    details: list[str]
    dropped: int  # leaked cases that no baseline trained on
    has_errors: bool


@dataclass(frozen=True)
class TaskResults:
    """One ranking. That of a bare table of values has no `task`, `audit` or `definition`."""

    key: str  # its folder among the figures and tables
    title: str
    tables: Mapping[str, pd.DataFrame]
    task: AnyTask | None = None
    audit: Audit | None = None
    definition: Mapping[str, Any] = field(default_factory=dict)
    entries: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # settings by method
    made_up: bool = False
    lower_is_better: bool = False  # for metrics whose direction is not known
    missing: float | None = None  # what the user said that a failure counts as
    curves: Mapping[str, list[pd.DataFrame]] = field(default_factory=dict)  # by method
    times: Mapping[str, list[float]] = field(default_factory=dict)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.tables["summary"].to_dict("records")[0]

    @cached_property
    def board(self) -> pd.DataFrame:
        return self.tables["leaderboard"].set_index("method")

    @property
    def methods(self) -> list[str]:
        return list(self.board.index)

    @property
    def ranked(self) -> list[str]:
        return list(self.board.index[self.board["rank"].notna()])

    @cached_property
    def teams(self) -> dict[str, str]:
        """Whether each team of a `submissions` folder was scored, failed or skipped the task."""
        return dict(self.tables["teams"].to_numpy()) if "teams" in self.tables else {}

    def teams_that(self, status: str) -> list[str]:
        return [team for team, own in self.teams.items() if own == status]

    @property
    def has_runs(self) -> bool:
        """Whether any method has several."""
        return not self.tables["runs"].empty

    @cached_property
    def first_tier(self) -> list[str]:
        return list(self.rows("ranks", tier=1)["method"])

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.board if f"{name}_low" in self.board]

    @property
    def rank_by(self) -> list[str]:
        joined = f", {self.summary['rank_by']}, "
        return [name for name in self.metrics if f", {name}, " in joined]

    @property
    def headline(self) -> str:
        """The quantity that decides. With no rival to rank against, a metric says more."""
        return self.summary["quantity"] if len(self.ranked) > 1 else self.rank_by[0]

    @property
    def positive_class(self) -> str:
        classes = self.task.classes if isinstance(self.task, Classification) else []
        return classes[1] if len(classes) == 2 else ""

    @property
    def comparable(self) -> bool:
        return "comparable" in self.board and str(self.board["comparable"].iloc[0]) == "True"

    @property
    def stamp(self) -> str:
        """What must travel with every table and figure."""
        return self._with_class("Made-up data." * self.made_up)

    @property
    def published_stamp(self) -> str:
        return self._with_class("Made-up data is in the leaderboard, not here." * self.made_up)

    def _with_class(self, note: str) -> str:
        positive = self.positive_class and f"Positive class: {self.positive_class}."
        return f"{note} {positive}".strip()

    def title_of(self, quantity: str, inside: bool = False) -> str:
        of = f" {metric_title(self.rank_by[0], inside=True)}" if quantity == "median" else ""
        return metric_title(quantity, inside) + of

    def direction(self, quantity: str) -> int:
        """1 where more is better, -1 where less is, and 0 where neither is."""
        if quantity == "median":
            return self.direction(self.rank_by[0])
        if quantity in ("rank", "rank_sum", "mean_rank", "median_rank", "share_beaten"):
            return 1 if quantity == "share_beaten" else -1
        metric = known_metric(quantity)
        if metric and metric.scale is Scale.COUNT:
            return 0
        return -1 if (metric.lower_is_better if metric else self.lower_is_better) else 1

    def places(self, quantity: str) -> int:
        """The decimals of a column of the leaderboard."""
        return 0 if quantity == "rank_sum" else decimals(self.board[quantity])

    def axis_title(self, metric: str) -> str:
        better = {1: ", higher is better", -1: ", lower is better", 0: ""}
        return metric_title(metric) + better[self.direction(metric)]

    def label_name(self, label: str) -> str:
        if isinstance(self.task, Segmentation) and not self.task.regions:
            return self.task.labels[int(label)]
        return label

    def file_name(self, metric: str) -> str:
        """A metric as part of a file's name. A user's own text never forms a path."""
        return metric if metric in METRICS or self.task else f"{self.metrics.index(metric) + 1}"

    def rows(self, table: str, **equal: object) -> pd.DataFrame:
        """The rows of a table that have these values."""
        rows = self.tables[table]
        for column, value in equal.items():
            rows = rows[rows[column] == value]
        return rows

    def grid(self, table: str, down: str, across: str, cells: str, **equal: object) -> pd.DataFrame:
        return self.rows(table, **equal).pivot(index=down, columns=across, values=cells)


@dataclass(frozen=True)
class BenchmarkResults:
    key: str
    title: str
    tasks: list[TaskResults]
    definition: Mapping[str, Any] = field(default_factory=dict)
    made_up: bool = False
    preprocessing: dict[str, int] = field(default_factory=dict)  # images by status


def load_tasks(name: str, description: Mapping[str, Any], results: Path) -> dict[str, TaskResults]:
    """Read a benchmark's tables under `results`. `description` is that of its plan."""
    folder, definition = results / name, description["definition"]
    findings, cases = load_table(folder / "audit.csv"), load_table(folder / "cases.csv")
    tasks = {}
    for task_name, entries in description["methods"].items():
        task = parse_task(definition["tasks"][task_name])
        tasks[task_name] = TaskResults(
            key=f"{name}/{task_name}",
            title=task.title or task_name,
            tables=_load_tables(folder / task_name),
            task=task,
            audit=summarise_audit(findings, cases, task_name),
            definition=definition,
            entries=entries,
            made_up=description["made_up"],
        )
    return tasks


def load_benchmark(
    name: str, description: Mapping[str, Any], locations: Mapping[str, Any], results: Path
) -> BenchmarkResults:
    """The same, with what the methods' jobs left at the plan's `locations`."""
    folder, definition = results / name, description["definition"]
    tasks = [
        replace(
            task,
            curves=load_curves(key, description, locations),
            times=load_times(key, description, locations),
        )
        for key, task in load_tasks(name, description, results).items()
    ]
    statuses = {}
    if description["prepares"]:
        statuses = load_table(folder / "preprocessing.csv")["status"].value_counts().to_dict()
    return BenchmarkResults(
        name, definition["title"], tasks, definition, description["made_up"], statuses
    )


def summarise_audit(findings: pd.DataFrame, cases: pd.DataFrame, task: str) -> Audit:
    own = findings[findings["task"].isin([task, ""])]
    return Audit(
        counts=own.groupby("check", sort=False).size().to_dict(),
        details=list(own["detail"][own["check"].isin(_PUBLIC_DETAILS)]),
        dropped=int(((cases["task"] == task) & (cases["reason"] == "leak")).sum()),
        has_errors=bool((own["severity"] == "error").any()),
    )


def _load_tables(folder: Path) -> dict[str, pd.DataFrame]:
    paths = [folder / f"{stem}.csv" for stem in MAIN_TABLES]
    return {
        path.stem: _load_typed(path) for path in [*paths, *(folder / "analysis").glob("[!.]*.csv")]
    }


def _load_typed(path: Path) -> pd.DataFrame:
    header = pd.read_csv(path, nrows=0).columns
    return load_table(path, numbers=[name for name in header if name not in _TEXT_COLUMNS])
