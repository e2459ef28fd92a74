"""Results laid out as the workflow leaves them, from the real ranking of small tables."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from medpodium.audit.findings import Finding, tabulate
from medpodium.config.definition import Definition
from medpodium.config.tasks import Segmentation
from medpodium.io.digests import ABSENT
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.tables import write_table
from medpodium.rank.analysis import analyse
from medpodium.rank.stage import annotate
from medpodium.report.gallery import write_gallery
from medpodium.report.results import MAIN_TABLES, load_benchmark
from support.ranking import mask_tables


class Run:
    """A benchmark `own` under a results folder, to which tasks are added one by one."""

    def __init__(self, folder):
        self.results, self.data = folder / "results", folder / "data"
        self.tasks, self.methods, self.cases, self.findings = {}, {}, [], []
        self.settings = {"title": "Own", "cases": "-", "modality": "xray", "evaluation": "test_set"}
        self.made_up = self.trains = False
        self.entries = {}

    def add(self, name, task, tables, entries=None, reason="", problems=(), teams=None, **options):
        scores, _, cases = tables
        ranking = analyse(task, *tables, resamples=50, **options)
        ranking["leaderboard"] = annotate(ranking["leaderboard"], task, reason)
        ranking["teams"] = pd.DataFrame((teams or {}).items(), columns=["method", "status"])
        folder = self.results / "own" / name
        for stem, table in ranking.items():
            write_table(table, folder / ("" if stem in MAIN_TABLES else "analysis") / f"{stem}.csv")
        columns = ["method", "case", "status", "detail"]
        write_table(pd.DataFrame(problems, columns=columns), folder / "problems.csv")
        self.entries[name] = {}
        for (method, run), rows in scores.assign(run=scores.get("run", "")).groupby(
            ["method", "run"]
        ):
            key = f"entry{len(self.entries[name])}"
            self.entries[name][key] = {"name": method, "run": run}
            write_table(rows.drop(columns=["method", "run"]), self.folder(name, key) / "scores.csv")
        self.tasks[name] = task.model_dump()
        self.methods[name] = {each: {} for each in scores["method"]} | (entries or {})
        usual = {"split": "test", "used": True, "reason": "", "image": "", "truth": ""}
        usual |= {"task": name, "image_digest": ABSENT, "truth_digest": "-"}
        self.cases.append(cases.assign(**{k: v for k, v in usual.items() if k not in cases}))
        return self

    def folder(self, task, key):
        return self.results / "elsewhere" / task / key

    def locations(self):
        places = {
            "folders": self.folder,
            "answers": lambda *entry: self.folder(*entry) / "predictions",
            "predictions": lambda *_: self.data / "predicted",
        }
        return {"data": str(self.data)} | {
            kind: {
                task: {key: str(place(task, key)) for key in keys}
                for task, keys in self.entries.items()
            }
            for kind, place in places.items()
        }

    def found(self, *fields):
        self.findings.append(Finding(*fields))

    def describe(self):
        write_table(pd.concat(self.cases), self.results / "own/cases.csv")
        write_table(tabulate(self.findings), self.results / "own/audit.csv")
        definition = Definition(tasks=self.tasks, **self.settings).model_dump(mode="json")
        facts = {"made_up": self.made_up, "prepares": self.trains, "folds": 2}
        return {"definition": definition, "methods": self.methods, "entries": self.entries} | facts

    def load(self):
        return load_benchmark("own", self.describe(), self.locations(), self.results)

    def draw_cases(self):
        page = self.results / "report/cases.html"
        write_gallery({"own": self.describe()}, {"own": self.locations()}, self.results, page)
        return page


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


@pytest.fixture
def lesions(run):
    """Four X-rays with masks, under names that are markup and formulas."""
    dice, names = np.array([0.5, 0.9, 0.1, 0.7]), [f"case{number:06}" for number in range(4)]
    methods = {"=1+1": {"dice": dice}, "<b>x</b>": {"dice": np.r_[np.nan, dice[1:] - 0.05]}}
    square = np.pad(np.ones((4, 4), np.uint8), 2)
    for name in names:
        for folder in ("truth", "predicted"):
            write_mask(run.data / folder / f"{name}.png", square, Grid(square.shape))
        Image.fromarray(square * 200).save(run.data / f"{name}.png")
    files = {
        "image": [f"{name}.png" for name in names],
        "truth": [f"truth/{name}.png" for name in names],
        "image_digest": names,
        "truth_digest": names,
    }
    task = Segmentation(labels={1: "<i>lesion</i>"}, metrics=["dice"])
    problems = [("<b>x</b>", names[0], "missing", "there is no prediction")]
    return run.add("outline", task, mask_tables(methods, **files), problems=problems)
