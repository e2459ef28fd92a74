"""Where a run finds a benchmark's data, and what the rules that read it are told."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from medpodium.config.resolve import Benchmark
from medpodium.data.inventory import Source, take_inventory
from medpodium.data.table import require_subgroups
from medpodium.io.digests import digest_of


@dataclass(frozen=True)
class DataPlan:
    benchmark: Benchmark
    work: Path  # the benchmark's folder for files that stages hand to one another

    @property
    def path(self) -> Path:
        """The data folder, or the table of cases."""
        return self.benchmark.data.path or self.work / "demo" / "data"

    @property
    def made_by_rules(self) -> list[str]:
        """What rules must make before the data can be read."""
        return [str(self.work / "demo")] if self.benchmark.data.made_up else []

    def source(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        return {
            "layout": definition.layout,
            "split": definition.split,
            "tasks": {name: task.outline() for name, task in definition.tasks.items()},
            "required": sorted(self.benchmark.methods),
        }

    @cached_property
    def digest(self) -> str:
        """A digest of all that the reader finds."""
        if self.benchmark.data.made_up:
            return ""
        cases = take_inventory(self.path, Source.model_validate(self.source()))
        require_subgroups(self.benchmark.subgroups, cases)
        return digest_of(list(cases), *("\0".join(cases[column].tolist()) for column in cases))

    def locations(self) -> dict[str, Any]:
        folder = self.path.parent if self.benchmark.definition.cases else self.path
        return {"source": str(self.path), "data": str(folder)}
