"""Eye clips in the layout of ERDES, with one leak planted."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.tables import write_table
from medpodium.phantoms.eye import Finding, draw_eye
from medpodium.phantoms.screen import draw_raw_eye
from medpodium.phantoms.teams import submit_probabilities

_PREFIXES = {
    Finding.NORMAL: "Non_Retinal_Detachment/Normal/164267",
    Finding.VITREOUS_DETACHED: "Non_Retinal_Detachment/Posterior_Vitreous_Detachment/825315",
    Finding.MACULA_OFF_BILATERAL: "Retinal_Detachment/Macula_Detached/Bilateral/755384",
    Finding.MACULA_OFF_TEMPORAL: "Retinal_Detachment/Macula_Detached/TD/405744",
    Finding.MACULA_ON_NASAL: "Retinal_Detachment/Macula_Intact/ND/258033",
    Finding.MACULA_ON_TEMPORAL: "Retinal_Detachment/Macula_Intact/TD/102769",
}
_NORMAL = (Finding.NORMAL,)
_PVD = (Finding.VITREOUS_DETACHED,)
_DETACHED = (Finding.MACULA_OFF_BILATERAL, Finding.MACULA_OFF_TEMPORAL)
_INTACT = (Finding.MACULA_ON_NASAL, Finding.MACULA_ON_TEMPORAL)
_CLASSES = {  # the findings of label 0, then of label 1
    "normal_vs_rd": (_NORMAL, _DETACHED + _INTACT),
    "non_rd_vs_rd": (_NORMAL + _PVD, _DETACHED + _INTACT),
    "macula_detached_vs_intact": (_DETACHED, _INTACT),
    "pvd_vs_rd": (_PVD, _DETACHED + _INTACT),
    "normal_vs_pvd": (_NORMAL, _PVD),
}
_LEAKY_TASK = "normal_vs_rd"
_TEST_SHARE, _VAL_SHARE = 1 / 3, 1 / 8


def write_erdes(
    rng: np.random.Generator,
    data: Path,
    submissions: Path,
    normal: int = 46,
    pvd: int = 34,
    each_rd: int = 18,
    sides: tuple[int, int] = (64, 96),
    frames: tuple[int, int] = (6, 14),
    raw: bool = False,
) -> None:
    """Write clips, split files and submissions. `each_rd` counts each of the four RD folders.

    `raw` clips show the scanner's whole screen, and `boxes.csv` says where each one's scan is.
    """
    counts = dict.fromkeys(Finding, each_rd) | {_NORMAL[0]: normal, _PVD[0]: pvd}
    clips = {f: [_name(f, n + 1) for n in range(count)] for f, count in counts.items()}
    boxes = []
    for finding, names in clips.items():
        for name in names:
            shape = _clip_shape(rng, sides, frames)
            if raw:
                clip, box = draw_raw_eye(rng, *shape[:2], finding)
                boxes.append((Path(name).stem, *box))
            else:
                clip = draw_eye(rng, shape, finding)
            _save_clip(data / "clips" / name, clip, rate=int(rng.integers(8, 16)))
    if raw:
        write_table(
            pd.DataFrame(boxes, columns=["case", "x0", "y0", "x1", "y1"]), data / "boxes.csv"
        )
    for task, classes in _CLASSES.items():
        lists = _split(rng, clips, classes)
        if task == _LEAKY_TASK:
            _plant_leak(data / "clips", clips, lists)
        for split, labels in lists.items():
            table = pd.DataFrame(rng.permutation(list(labels)), columns=["path"])
            table["label"] = table["path"].map(labels)
            write_table(table, data / "splits" / task / f"{split}.csv")
        scored = {Path(name).stem: label for name, label in sorted(lists["test"].items())}
        submit_probabilities(rng, scored, submissions / task)


def _name(finding: Finding, number: int) -> str:
    return f"{_PREFIXES[finding]}_{number:05}.mp4"


def _clip_shape(
    rng: np.random.Generator, sides: tuple[int, int], frames: tuple[int, int]
) -> tuple[int, int, int]:
    """Sides are even, as H.264 needs. About one clip in ten is not square."""
    height = width = 2 * int(rng.integers(sides[0] // 2, sides[1] // 2, endpoint=True))
    if rng.random() < 0.1:
        step = 2 * (height // 16)
        width += step if width + step <= sides[1] else -step
    return int(rng.integers(*frames, endpoint=True)), height, width


def _save_clip(path: Path, clip: np.ndarray, rate: int) -> None:
    import av  # the other layouts can be drawn without it

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        # The bytes vary with the number of threads, and under rate control even from run to run.
        options = {"qp": "22", "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", rate, options)
        stream.height, stream.width = clip.shape[1:]
        stream.pix_fmt = "yuv420p"
        for pixels in clip:
            # By way of RGB, which every decoder maps back to the same range of grey.
            frame = av.VideoFrame.from_ndarray(np.dstack([pixels] * 3), format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _split(
    rng: np.random.Generator,
    clips: Mapping[Finding, list[str]],
    classes: tuple[tuple[Finding, ...], ...],
) -> dict[str, dict[str, int]]:
    """Each split's clips and their labels, with every folder shared out in the same proportions."""
    lists: dict[str, dict[str, int]] = {"test": {}, "val": {}, "train": {}}
    for label, findings in enumerate(classes):
        for finding in findings:
            names = rng.permutation(clips[finding])
            sizes = [max(1, round(share * len(names))) for share in (_TEST_SHARE, _VAL_SHARE)]
            for labels, part in zip(lists.values(), np.split(names, np.cumsum(sizes)), strict=True):
                labels.update(dict.fromkeys(part.tolist(), label))
    return lists


def _plant_leak(
    folder: Path, clips: Mapping[Finding, list[str]], lists: dict[str, dict[str, int]]
) -> None:
    """Copy a test clip into the training list, under the next free name."""
    finding = Finding.MACULA_OFF_BILATERAL
    original = next(name for name in clips[finding] if name in lists["test"])
    copy = _name(finding, len(clips[finding]) + 1)
    shutil.copyfile(folder / original, folder / copy)
    lists["train"][copy] = lists["test"][original]
