"""Fundus photographs in the layout of HRDC."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.tables import write_table
from medpodium.phantoms.fundus import draw_fundus
from medpodium.phantoms.pictures import save_picture
from medpodium.phantoms.teams import submit_probabilities

_TASKS = {"hypertension": (1, "Hypertensive"), "retinopathy": (2, "Hypertensive Retinopathy")}


def write_hrdc(
    rng: np.random.Generator,
    data: Path,
    submissions: Path,
    images: int = 72,
    sides: tuple[int, int] = (128, 160),
) -> None:
    """Write two tasks of `images` pictures each, and submissions."""
    half, diseased = images // 2, round(0.42 * images)
    shared = diseased // 2
    # Everyone in the retinopathy task has hypertension, and half of them are in both tasks.
    cohorts = [
        (images - half, {"hypertension": 0}),
        (half - shared, {"hypertension": 1, "retinopathy": 0}),
        (shared, {"hypertension": 1, "retinopathy": 1}),
        (images - half - (diseased - shared), {"retinopathy": 0}),
        (diseased - shared, {"retinopathy": 1}),
    ]
    people = [(eyes, labels) for size, labels in cohorts for eyes in _eyes(rng, size)]
    truth: dict[str, dict[str, int]] = {task: {} for task in _TASKS}
    for first, person in zip(_first_ids(rng), rng.permutation(len(people)), strict=False):
        eyes, labels = people[person]
        for eye in range(eyes):
            case = f"{first + 2 * eye:08x}"
            photograph = _photograph(rng, sides, labels)
            for task, label in labels.items():
                folder = _folder(data, task) / "1-Images" / "1-Training Set"
                save_picture(folder / f"{case}.png", photograph)
                truth[task][case] = label
    for task, labels in truth.items():
        title = _TASKS[task][1]
        table = pd.DataFrame({"Image": [f"{case}.png" for case in labels], title: labels.values()})
        name = f"HRDC {title} Classification Training Labels.csv"
        write_table(table, _folder(data, task) / "2-Groundtruths" / name)
        submit_probabilities(rng, labels, submissions / task)


def _folder(data: Path, task: str) -> Path:
    number, title = _TASKS[task]
    return data / f"{number}-{title} Classification"


def _eyes(rng: np.random.Generator, images: int) -> Iterator[int]:
    """Share images out among people, who have one eye photographed or both."""
    while images:
        eyes = min(images, 2 if rng.random() < 0.3 else 1)
        images -= eyes
        yield eyes


def _first_ids(rng: np.random.Generator) -> Iterator[int]:
    """Rising ids that are far apart. In hex, the first two read as 2e15 and as 3578."""
    yield from (0x2E15, 0x3578)
    for block in count(0x4000, 0x400):
        yield block + int(rng.integers(0x300))


def _photograph(
    rng: np.random.Generator, sides: tuple[int, int], labels: dict[str, int]
) -> np.ndarray:
    """One picture in five is as the camera left it: a smaller field, off centre, on black."""
    side = int(rng.integers(*sides, endpoint=True))
    border = round(side * rng.uniform(0.12, 0.25)) if rng.random() < 0.2 else 0
    hypertensive, diseased = labels.get("hypertension", 1) == 1, labels.get("retinopathy") == 1
    field = draw_fundus(rng, side - border, hypertensive, diseased)
    top, left = rng.integers(0, border, 2, endpoint=True)
    return np.pad(field, ((top, border - top), (left, border - left), (0, 0)))
