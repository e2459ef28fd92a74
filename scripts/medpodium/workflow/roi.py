"""What the rules that crop raw clips are told."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from medpodium.config.paths import DEMO
from medpodium.config.roi import HUB, Roi
from medpodium.detector.boxes import read_boxes
from medpodium.io.digests import digest_of, digest_path
from medpodium.io.errors import InputError
from medpodium.workflow.plan import BenchmarkPlan


@dataclass(frozen=True)
class RoiPlan:
    plan: BenchmarkPlan
    roi: Roi

    @property
    def trained(self) -> list[str]:
        """The weights that a rule trains, if it does."""
        return [f"{self.plan.work}/detector/weights.safetensors"] if self.roi.boxes else []

    @property
    def fetched(self) -> list[str]:
        """The note on weights from the hub, if it takes any."""
        is_remote = (self.roi.source or "").startswith(HUB)
        return [f"{self.plan.work}/detector/fetched.json"] if is_remote else []

    @property
    def weights(self) -> list[str]:
        return self.fetched + self.trained

    @property
    def training(self) -> dict[str, Any]:
        return self.roi.model_dump(include={"size", "steps", "threads"})

    @property
    def finding(self) -> dict[str, Any]:
        return self.roi.model_dump(include={"size", "frames", "confidence"})

    @cached_property
    def digest(self) -> str:
        """Of the user's boxes, the files that they name, and the weights."""
        boxes, source = self.roi.boxes, self.roi.source
        if boxes == DEMO and not self.plan.made_up:
            raise InputError(f"benchmarks.{self.plan.name}.roi: 'boxes: demo' needs 'data: demo'")
        return digest_of(
            boxes if boxes is None or boxes == DEMO else read_boxes(Path(boxes)).to_csv(),
            source if source is None or source.startswith(HUB) else digest_path(Path(source)),
        )

    def locations(self) -> dict[str, str | None]:
        drawn = str(self.plan.work / "demo" / "data" / "boxes.csv")
        boxes = drawn if self.roi.boxes == DEMO else self.roi.boxes
        return {"boxes": boxes, "weights": self.roi.source}


def plan_crops(plans: dict[str, BenchmarkPlan], check: bool) -> dict[str, RoiPlan]:
    """The benchmarks whose clips are raw. With `check`, a bad table of boxes ends the run now."""
    raw = {name: RoiPlan(plan, roi) for name, plan in plans.items() if (roi := plan.benchmark.roi)}
    try:
        _ = check and [each.digest for each in raw.values()]
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
    return raw
