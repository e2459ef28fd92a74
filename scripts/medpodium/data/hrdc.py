"""HRDC: for each task, a folder of fundus photographs and a table of labels."""

import re
from itertools import pairwise
from pathlib import Path

import pandas as pd

from medpodium.config.tasks import AnyTask, Classification
from medpodium.data import finding
from medpodium.data.truth import class_numbers, require_filled
from medpodium.io.folders import PICTURE_SUFFIXES, stem
from medpodium.io.tables import one_row_each, read_table

# Ids this close nearly always share a label, so they are taken for one person's eyes.
_SAME_PERSON = 3
_ID = "[0-9a-f]{8}"


def read(root: Path, name: str, task: AnyTask, split: str) -> pd.DataFrame:
    assert isinstance(task, Classification)
    labels = f"2-Groundtruths/HRDC {task.truth} Classification Training Labels.csv"
    folder = finding.require(root, labels)
    table = read_table(folder / labels, ["Image", task.truth])
    names = require_filled(table["Image"], folder / labels).map(stem)
    truth = class_numbers(table[task.truth], task, folder / labels)
    cases = one_row_each(pd.DataFrame({"case": names, "truth": truth}), ["case"], folder / labels)
    pictures = folder / "1-Images" / "1-Training Set"
    images = finding.by_case(root, finding.files_in(root, pictures, PICTURE_SUFFIXES))
    place = pictures.relative_to(root)
    paths = [images.get(case) or f"{place}/{case}.png" for case in cases["case"]]
    return cases.assign(image=paths)


def with_people(cases: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """Give each case with an official id its person. A run of ids may go on in the `others`."""
    known = pd.concat([cases, *others])
    known = known[known["case"].str.fullmatch(_ID)]
    first = {task: people(list(names)) for task, names in known.groupby("task")["case"]}
    pairs = zip(cases["task"], cases["case"], strict=True)
    return cases.assign(group=[first.get(task, {}).get(case, "") for task, case in pairs])


def people(cases: list[str]) -> dict[str, str]:
    """For each case, the first id of its run of neighbouring ids."""
    first = {case: case for case in cases}
    numbered = sorted((int(case, 16), case) for case in cases if re.fullmatch(_ID, case))
    for (before, previous), (number, case) in pairwise(numbered):
        if number - before <= _SAME_PERSON:
            first[case] = first[previous]
    return first
