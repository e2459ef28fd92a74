"""The private page: each method's cases, the audit's pairs, and preprocessing before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medpodium.config.tasks import AnyTask, Segmentation, parse_task
from medpodium.data.table import blank_shape, scored_cases
from medpodium.io.digests import ABSENT, digest_file, digest_of
from medpodium.io.errors import InputError
from medpodium.io.grids import Volume, align
from medpodium.io.masks import read_known
from medpodium.io.matching import masks_by_case
from medpodium.io.tables import load_table
from medpodium.models.answers import load_chances
from medpodium.preprocess.prepared import load_prepared
from medpodium.report import pictures
from medpodium.report.album import Album
from medpodium.report.html import write_page
from medpodium.report.picks import criterion, pick_cases
from medpodium.report.pictures import Panel
from medpodium.report.words import listing

# These keep the page's size independent of the number of cases.
MOST_PAIRS, MOST_FLAGGED, MOST_LISTED = 30, 18, 10
_ORDINARY_CROPS = 3
_PLACES = ("folders", "predictions", "answers")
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
    album: Album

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
        methods: list[dict[str, Any]] = []
        for row in self._table(f"{name}/leaderboard.csv").to_dict("records"):
            entries = self.description["entries"][name]
            key = next(key for key, entry in entries.items() if entry["name"] == row["method"])
            unranked = "Failed" if row.get("status") == "failed" else "Not ranked"
            method = {
                "name": row["method"],
                "standing": f"Rank {row['rank']}" if row["rank"] else unranked,
                "run": entries[key]["run"],
                "exhibits": self._exhibits(name, task, key, cases),
                "failed": _listed(problems[problems["method"] == row["method"]]),
            }
            methods.append(method)
        labels = task.labels if isinstance(task, Segmentation) else {}
        return {
            "key": f"{self.name}/{name}",
            "title": task.title or name,
            "criterion": criterion(task),
            "legend": [(labels[each], pictures.label_colour(each, [*labels])) for each in labels],
            "methods": methods,
            "has_maps": any(len(each.panels) > 2 for own in methods for each in own["exhibits"]),
            "faintest": pictures.FAINTEST,
        }

    def _exhibits(self, name: str, task: AnyTask, key: str, cases: pd.DataFrame) -> list[Exhibit]:
        """An entry's best, median and worst case. One that failed them all is not even opened."""
        place = {kind: self.locations[kind][name][key] for kind in _PLACES}
        # Its own table, since that of all methods may not fit in memory.
        picks = pick_cases(task, load_table(Path(place["folders"], "scores.csv"), ["value"]))
        rows = cases.set_index("case", drop=False).loc[[pick.case for pick in picks]]
        if isinstance(task, Segmentation) and picks:
            masks, _ = masks_by_case(Path(place["predictions"]), cases)
            panels = [
                self._kept_overlays(row, masks[case], task) + self._map(row, place["answers"])
                for case, row in rows.iterrows()
            ]
        else:
            panels = [[self._plain("", row)] for _, row in rows.iterrows()]
        return [Exhibit(*pick, each) for pick, each in zip(picks, panels, strict=True)]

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
            if len(self.description["definition"].get("channels", [])) > 1:
                values = values[:1]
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

    def _kept_overlays(self, row: pd.Series, predicted: Path, task: Segmentation) -> list[Panel]:
        shown = [*row[["image_digest", "truth", "truth_digest"]], digest_file(predicted)]
        key = digest_of(shown, sorted(task.labels), task.ignore_label)
        return self.album.panels(key, lambda: self._overlays(row, predicted, task))

    def _overlays(self, row: pd.Series, predicted: Path, task: Segmentation) -> list[Panel]:
        labels = sorted(task.labels)
        prediction, known = read_known(predicted, labels, task.ignore_label)[0], None
        if blank_shape(row["truth"]):
            reference = Volume(np.zeros_like(prediction.voxels), prediction.grid)
        else:
            path = Path(self.locations["data"], row["truth"])
            reference, known = read_known(path, labels, task.ignore_label)
        if known is not None:  # show what is scored
            prediction = Volume(align(prediction, reference.grid) * known, reference.grid)
        try:
            return pictures.overlays(self._image(row), reference, prediction, labels)
        except InputError:  # an image that is damaged, or on another grid than its mask
            return pictures.overlays(None, reference, prediction, labels)

    def _map(self, row: pd.Series, answers: str) -> list[Panel]:
        """The probabilities behind a 2-D mask, if its method kept them."""
        chances = load_chances(Path(answers), row["case"]) if answers else None
        if not chances or len(chances.window.source_shape) != 2:
            return []
        try:
            image = self._image(row)
        except InputError:
            image = None
        is_flat = image is not None and len(image.grid.shape) == 2
        return [pictures.probability_map(image if is_flat else None, 1 - chances.on_source(0))]

    def _table(self, name: str, **kinds: Any) -> pd.DataFrame:
        return load_table(self.results / self.name / name, **kinds)


def _listed(rows: pd.DataFrame) -> Excerpt:
    lines = [
        f"{row['case']}{f' (run {run})' if (run := row.get('run')) else ''}: {row['detail']}"
        for row in rows.head(MOST_LISTED).to_dict("records")
    ]
    return Excerpt(lines, len(rows))


def write_gallery(
    descriptions: Mapping[str, Any],
    locations: Mapping[str, Any],
    results: Path,
    page: Path,
    code: str = "",
) -> None:
    album = Album(results / "work" / ".pictures", code)
    galleries = [
        Gallery(name, each, locations[name], results, album) for name, each in descriptions.items()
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
    album.save()
