"""The four benchmarks at any share of their real size, made by bending the tests' real samples."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import nibabel
import numpy as np
import pandas as pd
import scoring_cases
from isal import igzip
from lines import SAMPLES

from medpodium.io.folders import PICTURE_SUFFIXES, list_files
from medpodium.io.matching import find_masks
from medpodium.io.tables import write_table
from medpodium.io.video import read_frames

_STRETCHES, _STRETCH_FRAMES = 24, 27  # a clip is four of these, which is as long as the samples
_BRAINS, _FAULTS = 8, 3
TEAMS = 16


class StandIn(NamedTuple):
    cases: int  # at the real size
    least: int  # at the tiny size
    write: Callable[[Path, int, int], None]  # to a folder, so many cases, with a seed
    settings: dict[str, Any]
    task: str
    network: dict[str, Any]  # light, so that what the pipeline adds to it shows

    def count(self, share: float) -> int:
        return max(round(share * self.cases), self.least)


def in_parallel(work: Callable[[int], object], count: int) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(work, range(count)))


def bend(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Far enough that it is no longer a copy."""
    side = len(picture)
    field = side / 45 * rng.standard_normal((7, 7, 2), np.float32)
    places = _places(side) + cv2.resize(field, (side, side), interpolation=cv2.INTER_CUBIC)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


@cache
def _places(side: int) -> np.ndarray:
    return np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))


@cache
def pictures(sample: str, masks: bool = False) -> list[np.ndarray]:
    names = [n for n in list_files(SAMPLES / sample, PICTURE_SUFFIXES) if ("mask" in n) == masks]
    if sample == "qata":
        greys = (cv2.imread(str(SAMPLES / sample / name), cv2.IMREAD_GRAYSCALE) for name in names)
        return [cv2.resize(grey, (224, 224)) for grey in greys]
    return [cv2.imread(str(SAMPLES / sample / name)) for name in names]


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _png(picture: np.ndarray) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def _write_qata(folder: Path, count: int, seed: int) -> None:
    """`group2`, in which one image in forty has a mask, and a control patient has four images."""
    xrays, masks = pictures("qata"), pictures("qata", masks=True)
    positives, train = max(round(count * 2951 / 119_316), 6), folder / "QaTa-COV19-v2/Train Set"

    def write(number: int) -> None:
        rng = np.random.default_rng([seed, number])
        image = _png(bend(xrays[rng.integers(len(xrays))], rng))
        if number < positives:
            _save(train / f"Images/covid_{number}.png", image)
            _save(
                train / f"Ground-truths/mask_covid_{number}.png", _png(masks[number % len(masks)])
            )
        else:
            name = f"CHESTXRAY-14/Train/{number // 4:08}_{number % 4:03}.png"
            _save(folder / "Control_Group/Control_Group_II" / name, image)

    in_parallel(write, count)


def _write_hrdc(folder: Path, count: int, seed: int) -> None:
    eyes, names = pictures("hrdc"), [f"{16 * number:08x}.png" for number in range(count)]
    task = folder / "2-Hypertensive Retinopathy Classification"

    def write(number: int) -> None:
        rng, eye = np.random.default_rng([seed, number]), eyes[number % len(eyes)]
        inner = cv2.circle(np.zeros(eye.shape[:2], np.uint8), (400, 400), 360, 1, cv2.FILLED)
        picture = np.where(inner[..., None], bend(eye, rng), eye)  # so that the rim stays round
        _save(task / "1-Images/1-Training Set" / names[number], _png(picture))

    in_parallel(write, count)
    labels = pd.DataFrame({"Image": names, "Hypertensive Retinopathy": np.arange(count) % 2})
    name = "HRDC Hypertensive Retinopathy Classification Training Labels.csv"
    write_table(labels, task / "2-Groundtruths" / name)


@cache
def _stretch(seed: int, number: int) -> bytes:
    """A second of a real clip, turned and shifted, as an MP4 file."""
    rng = np.random.default_rng([seed, number])
    frames = read_frames(SAMPLES / f"ultrasound/panel{number % 3}.mp4")
    turn = cv2.getRotationMatrix2D(tuple(rng.uniform(300, 484, 2)), rng.uniform(-40, 40), 1)
    with av.open(file := BytesIO(), "w", format="mp4") as container:
        options = {"crf": "23", "preset": "veryfast", "bf": "0"}
        stream = container.add_stream("libx264", 30, options, width=784, height=784)
        for pixels in islice(frames, _STRETCH_FRAMES):
            frame = av.VideoFrame.from_ndarray(cv2.warpAffine(pixels, turn, (784, 784)))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def _join(stretches: list[bytes], path: Path) -> None:
    """Packet by packet, since encoding each clip would take longer than all that is timed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sources = [av.open(BytesIO(each)) for each in stretches]
    with av.open(path, "w") as container:
        stream = container.add_stream_from_template(sources[0].streams.video[0])
        packets = (packet for source in sources for packet in source.demux() if packet.size)
        for number, packet in enumerate(packets):
            packet.pts = packet.dts = round(number / 30 / packet.time_base)
            packet.stream = stream
            container.mux(packet)


def _write_erdes(folder: Path, count: int, seed: int) -> None:
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    places = ["Non_Retinal_Detachment/Normal", "Retinal_Detachment/Macula_Intact/TD"]
    paths = [f"{places[label]}/{number:05}.mp4" for number, label in enumerate(labels)]
    for path in paths:
        stretches = [_stretch(seed, int(each)) for each in rng.choice(_STRETCHES, 4, False)]
        _join(stretches, folder / "clips" / path)
    table = pd.DataFrame({"path": paths, "label": labels})
    tested, validated = max(count // 5, 4), max(count // 12, 2)
    sides = {"test": table[:tested], "val": table[tested:][:validated]}
    for name, side in (sides | {"train": table[tested + validated :]}).items():
        write_table(side, folder / f"splits/normal_vs_rd/{name}.csv")


@cache
def _brain(seed: int, number: int) -> list[np.ndarray]:
    """A label map of 256³, and some good predictions of it."""
    rng = np.random.default_rng([seed, number])
    truth = scoring_cases.brain(list(find_masks(SAMPLES / "fetal/atlas").values())[number], rng)
    return [truth, *(scoring_cases.good(truth, rng) for _ in range(_FAULTS))]


def _nifti(voxels: np.ndarray) -> bytes:
    image = nibabel.Nifti1Image(voxels.T, np.diag([*scoring_cases.SPACING, 1]))
    return igzip.compress(image.to_bytes(), 1, mtime=0)


def _write_feta(folder: Path, count: int, seed: int) -> None:
    """With one team more than `TEAMS`, in `teams` beside the data. Teams share some files."""
    in_parallel(partial(_brain, seed), min(_BRAINS, count))
    cases = [f"sub-{number + 1:03}" for number in range(count)]

    def write(number: int) -> None:
        rng, case = np.random.default_rng([seed, 1, number]), cases[number]
        shift = rng.integers(-9, 10, 3)
        truth, *faulty = (
            np.roll(each, shift, (0, 1, 2)) for each in _brain(seed, number % _BRAINS)
        )
        image, inside = np.zeros(truth.shape, np.float32), truth > 0
        shades = rng.uniform(100, 900, 8)[truth[inside]]
        image[inside] = shades + rng.normal(0, 20, len(shades))
        _save(folder / f"{case}/anat/{case}_rec-mial_T2w.nii.gz", _nifti(image))
        _save(folder / f"{case}/anat/{case}_rec-mial_dseg.nii.gz", _nifti(truth.astype("f4")))
        files = list(map(_nifti, faulty))
        for team in range(TEAMS + 1):
            path = f"teams/team{team:02}/{case}_rec-mial_T2w_dseg.nii.gz"
            _save(folder.parent / path, files[rng.integers(_FAULTS)])

    in_parallel(write, count)
    (folder / "participants.tsv").write_text("\n".join(["participant_id", *cases]))


def write_answers(name: str, folder: Path, cases: pd.DataFrame, seed: int) -> Path:
    """One team's predictions for the scored cases of any benchmark but FeTA."""
    rng = np.random.default_rng(seed)
    if name != "qata":
        chances = 0.3 * cases["truth"].astype(int) + 0.7 * rng.random(len(cases))
        write_table(cases[["case"]].assign(probability=chances), folder / "team.csv")
        return folder / "team.csv"
    marked = [_png(mask) for mask in pictures("qata", masks=True)[:100]]
    empty = _png(np.zeros((224, 224), np.uint8))
    for case in cases["case"]:
        is_marked = case.startswith("covid") or rng.random() < 0.02
        _save(folder / f"team/{case}.png", marked[rng.integers(100)] if is_marked else empty)
    return folder / "team"


_SMALL_CNN = {"baseline": "small_cnn"}
STAND_INS = {
    "qata": StandIn(
        119_316, 40, _write_qata, {"split": "group2"}, "segmentation", {"baseline": "small_unet"}
    ),
    "erdes": StandIn(538, 12, _write_erdes, {}, "normal_vs_rd", _SMALL_CNN),  # a tenth of 5,381
    "hrdc": StandIn(712, 12, _write_hrdc, {"folds": 2}, "retinopathy", _SMALL_CNN),
    "feta": StandIn(180, 4, _write_feta, {"folds": 2}, "segmentation", {"baseline": "unet3d"}),
}
