"""ERDES: three lists for each task, of clips that lie in folders named for their finding."""

from pathlib import Path

import pandas as pd

from medpodium.config.tasks import AnyTask, Classification
from medpodium.data import finding
from medpodium.data.truth import class_numbers, require_filled
from medpodium.io.folders import stem
from medpodium.io.tables import one_row_each, read_table


def read(root: Path, name: str, task: AnyTask, split: str) -> pd.DataFrame:
    assert isinstance(task, Classification)
    lists = finding.require(root, f"{name}/test.csv") / name
    clips = finding.find(root, "Retinal_Detachment", "Non_Retinal_Detachment") or root / "clips"
    sides = [side for side in ("train", "val", "test") if (lists / f"{side}.csv").exists()]
    cases = pd.concat(_read_list(lists / f"{side}.csv", task).assign(split=side) for side in sides)
    folders = cases["image"].str.split("/").str[1:-1]
    return cases.assign(
        image=[str(clips.relative_to(root) / path) for path in cases["image"]],
        finding=folders.str.join(" "),
    )


def _read_list(path: Path, task: Classification) -> pd.DataFrame:
    table = read_table(path, ["path", "label"])
    images = require_filled(table["path"], path).str.replace("\\", "/")
    truth = class_numbers(table["label"], task, path)
    cases = pd.DataFrame({"case": images.map(stem), "image": images, "truth": truth}, dtype=str)
    return one_row_each(cases, ["case"], path)
