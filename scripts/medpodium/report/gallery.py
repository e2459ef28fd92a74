"""The private page: each method's cases, the audit's pairs, and preprocessing before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medpodium.config.tasks import Segmentation, parse_task
from medpodium.data.table import blank_shape, scored_cases
from medpodium.io.digests import ABSENT
from medpodium.io.errors import InputError
from medpodium.io.grids import Volume
from medpodium.io.masks import read_mask
from medpodium.io.tables import load_table
from medpodium.preprocess.prepared import load_prepared
from medpodium.report import pictures
from medpodium.report.html import write_page
from medpodium.report.picks import criterion, pick_cases
from medpodium.report.pictures import Panel
from medpodium.report.words import listing
from medpodium.score.stage import masks_by_case

# These keep the page's size independent of the number of cases.
MOST_PAIRS, MOST_FLAGGED, MOST_LISTED = 30, 18, 10
_ORDINARY_CROPS = 3
_STATUSES = {"ok": "Not flagged", "not_found": "Region not found", "unreadable": "Unreadable"}


class Exhibit(NamedTuple):
    title: str
    case: str
    lines: list[str]
    panels: list[Panel]


class Excerpt(NamedTuple):
    """The first few of some items, and how many there are."""

    shown: list[Any]
    total: int


@dataclass(frozen=True)
class Gallery:
    """One benchmark's part of the page. `description` and `locations` are those of its plan."""

    name: str
    description: Mapping[str, Any]
    locations: Mapping[str, Any]
    results: Path

    @property
    def title(self) -> str:
        return self.description["definition"]["title"]

    @cached_property
    def cases(self) -> pd.DataFrame:
        return self._table("cases.csv", flags=["used"])

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self._table("audit.csv")

    def tasks(self) -> list[dict[str, Any]]:
        return [self._task(name) for name in self.description["methods"]]

    def _task(self, name: str) -> dict[str, Any]:
        task = parse_task(self.description["definition"]["tasks"][name])
        cases = scored_cases(self.cases[self.cases["used"] & (self.cases["task"] == name)])
        problems = self._table(f"{name}/problems.csv").query("status != 'extra'")
        by_case, methods = cases.set_index("case"), []
        for rank, method in self._table(f"{name}/leaderboard.csv")[["rank", "method"]].to_numpy():
            # One method's own table, since that of all methods may not fit in memory.
            own = self.results / "work" / self.name / "tasks" / name / "methods" / method
            picks = pick_cases(task, load_table(own / "scores.csv", numbers=["value"]))
            rows = by_case.loc[[pick.case for pick in picks]]
            if isinstance(task, Segmentation):
                masks, _ = masks_by_case(Path(self.locations["predictions"][name][method]), cases)
                panels = [self._overlays(row, masks[case], task) for case, row in rows.iterrows()]
            else:
                panels = [[self._plain("", row)] for _, row in rows.iterrows()]
            exhibits = [Exhibit(*pick, each) for pick, each in zip(picks, panels, strict=True)]
            failed = _listed(problems[problems["method"] == method])
            methods.append({"name": method, "rank": rank, "exhibits": exhibits, "failed": failed})
        labels = task.labels if isinstance(task, Segmentation) else {}
        return {
            "key": f"{self.name}/{name}",
            "title": task.title or name,
            "criterion": criterion(task),
            "legend": [(labels[each], pictures.label_colour(each, [*labels])) for each in labels],
            "methods": methods,
        }

    def pairs(self) -> Excerpt:
        """The audit's findings about two cases, the gravest first."""
        findings = self.findings.query("case != '' and other_case != ''")
        pairs = findings.drop_duplicates(["case", "other_case"])
        exhibits = []
        for pair in pairs.head(MOST_PAIRS).itertuples():
            alike = (findings["case"] == pair.case) & (findings["other_case"] == pair.other_case)
            lines = [f"{each.task}: {each.detail}" for each in findings[alike].itertuples()]
            panels = [self._member(case, pair.task) for case in (pair.case, pair.other_case)]
            title = pair.check.replace("_", " ").capitalize()
            names = f"{pair.case} and {pair.other_case}"
            exhibits.append(Exhibit(title, names, lines[:MOST_LISTED], panels))
        return Excerpt(exhibits, len(pairs))

    def singles(self) -> Excerpt:
        """The audit's findings about one case."""
        return _listed(self.findings.query("case != '' and other_case == ''"))

    def crops(self) -> Excerpt:
        """Images before and after preprocessing, flagged ones first. `total` counts the flagged."""
        if not self.description["prepares"]:
            return Excerpt([], 0)
        crops = self._table("preprocessing.csv", numbers=["x0", "y0", "x1", "y1"])
        digests = self.cases[["case", "image", "image_digest"]].drop_duplicates(["case", "image"])
        inputs = self.results / "work" / self.name / "inputs"
        crops = crops.merge(digests).merge(load_table(inputs / "index.csv"), how="left")
        flagged, ordinary = crops[crops["status"] != "ok"], crops[crops["status"] == "ok"]
        spread = ordinary[:: max(len(ordinary) // _ORDINARY_CROPS, 1)].head(_ORDINARY_CROPS)
        shown = pd.concat([flagged.head(MOST_FLAGGED), spread])
        return Excerpt([self._crop(row, inputs) for _, row in shown.iterrows()], len(flagged))

    def _crop(self, row: pd.Series, inputs: Path) -> Exhibit:
        before, after = self._plain("Before", row), Panel("After", excuse="No model input")
        if row["status"] != "unreadable":
            before = self._plain("Before", row, list(row[["x0", "y0", "x1", "y1"]]))
            is_clip = self.description["definition"]["modality"] == "ultrasound"
            values = load_prepared(inputs / row["input"]).values
            after = Panel("After", pictures.model_input(values, is_clip))
        lines = [row["detail"]] if row["detail"] else []
        return Exhibit(_STATUSES[row["status"]], row["case"], lines, [before, after])

    def _member(self, case: str, task: str) -> Panel:
        rows = self.cases[self.cases["case"] == case]
        if rows.empty:
            return Panel("", excuse="Not a case of this run")
        row = rows.iloc[(rows["task"] == task).argmax()]
        return self._plain(f"fold {row['fold']}" if row["fold"] else row["split"], row)

    def _image(self, row: pd.Series) -> Volume | None:
        if row["image_digest"] == ABSENT or not row["image"]:
            return None
        return pictures.read_image(Path(self.locations["data"], row["image"]))

    def _plain(self, title: str, row: pd.Series, box: Sequence[float] = ()) -> Panel:
        try:
            image = self._image(row)
        except InputError:
            return Panel(title, excuse="The image cannot be read")
        return (
            Panel(title, pictures.plain(image, box)) if image else Panel(title, excuse="No image")
        )

    def _overlays(self, row: pd.Series, predicted: Path, task: Segmentation) -> list[Panel]:
        labels = sorted(task.labels)
        prediction = read_mask(predicted, labels)
        if blank_shape(row["truth"]):
            reference = Volume(np.zeros_like(prediction.voxels), prediction.grid)
        else:
            reference = read_mask(Path(self.locations["data"], row["truth"]), labels)
        try:
            return pictures.overlays(self._image(row), reference, prediction, labels)
        except InputError:  # an image that is damaged, or on another grid than its mask
            return pictures.overlays(None, reference, prediction, labels)

    def _table(self, name: str, **kinds: Any) -> pd.DataFrame:
        return load_table(self.results / self.name / name, **kinds)


def _listed(rows: pd.DataFrame) -> Excerpt:
    lines = [f"{row.case}: {row.detail}" for row in rows.head(MOST_LISTED).itertuples()]
    return Excerpt(lines, len(rows))


def write_gallery(
    descriptions: Mapping[str, Any], locations: Mapping[str, Any], results: Path, page: Path
) -> None:
    galleries = [
        Gallery(name, each, locations[name], results) for name, each in descriptions.items()
    ]
    write_page(
        "cases.html",
        page,
        title=listing([gallery.title for gallery in galleries], 5),
        made_up=[gallery.title for gallery in galleries if gallery.description["made_up"]],
        chapters=[
            (gallery, gallery.tasks(), gallery.pairs(), gallery.singles(), gallery.crops())
            for gallery in galleries
        ],
    )
