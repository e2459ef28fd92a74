"""Running each fold's network on the cases that it never saw."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from zipfile import ZipFile, is_zipfile

import pandas as pd
import torch
from safetensors.torch import load_file
from torch import nn

from medpodium.config.base import Settings
from medpodium.config.tasks import Segmentation
from medpodium.data.table import scored_cases
from medpodium.io.digests import ABSENT, digest_file, digest_of
from medpodium.io.folders import whole_file
from medpodium.io.submitted import save_failures
from medpodium.models.answers import save_table, save_times
from medpodium.models.devices import forward, open_device
from medpodium.models.objectives import Case
from medpodium.models.samples import Fetcher, as_tensor, load_input, with_inputs
from medpodium.models.trainee import Trainee
from medpodium.preprocess.window import Window

_ANSWER = "answer.json"
_KEPT = "kept_answers"
_NO_IMAGE = ("missing", "has no image")
_BAD_IMAGE = ("unreadable", "its image cannot be read")
_BAD_OUTPUT = ("unreadable", "the network's output is not finite")


class Inference(Settings):
    precision: Literal["float32", "bfloat16"] = "float32"
    mirrors: tuple[int, ...] = ()  # axes, counted from the end

    @torch.inference_mode()
    def logits(self, network: nn.Module, case: torch.Tensor) -> torch.Tensor:
        """One case at a time, so that no answer depends on its neighbours in a batch."""
        passes = []
        for count in range(len(self.mirrors) + 1):
            for axes in combinations(self.mirrors, count):
                output = forward(network, case[None].flip(axes), getattr(torch, self.precision))[0]
                passes.append(output.flip(axes) if output.ndim > 1 else output)
        return (sum(passes[1:], passes[0]) / len(passes)).cpu()


def predict_folds(
    trainee: Trainee,
    inference: Inference,
    cases: pd.DataFrame,
    weights: Sequence[Path],
    code: str,
    folder: Path,
) -> None:
    """Answer each scored case with the network of its fold, into `folder`.

    Each answer is also kept beside that, under a digest of what it came from. So a broken job
    resumes, and only a case whose image or network changed is run again.
    """
    cases, kept = scored_cases(cases), folder.with_name(_KEPT)
    readable = with_inputs(cases, trainee.index)
    places = keep_answers(trainee, inference, readable, weights, code, folder)
    for outdated in set(kept.glob("*")) - set(places.values()):
        shutil.rmtree(outdated) if outdated.is_dir() else outdated.unlink()
    broken = _hand_in(places, folder, as_table=not isinstance(trainee.task, Segmentation))
    unread = cases.drop(readable.index)[["case", "image_digest"]].to_numpy()
    failures = {case: _NO_IMAGE if digest == ABSENT else _BAD_IMAGE for case, digest in unread}
    save_failures(folder, failures | dict.fromkeys(broken, _BAD_OUTPUT))


def keep_answers(
    trainee: Trainee,
    inference: Inference,
    readable: pd.DataFrame,
    weights: Sequence[Path],
    code: str,
    folder: Path,
) -> dict[str, Path]:
    """Run the cases that have no answer beside `folder` yet, and give the place of each."""
    kept = folder.with_name(_KEPT)
    places: dict[str, Path] = {}
    for fold, path in enumerate(weights):
        key = digest_of(trainee.digest, inference.model_dump(), digest_file(path), code)
        asked = scored_cases(readable, fold).to_dict("records")
        places |= {
            each["case"]: kept / digest_of(key, each["case"], each["input"]) for each in asked
        }
        new = [each for each in asked if not is_zipfile(places[each["case"]])]
        print(f"Fold {fold}: {len(new):,} of {len(asked):,} cases are to be run.", flush=True)
        if new:
            _answer(trainee, inference, path, new, places)
    return places


def _answer(
    trainee: Trainee,
    inference: Inference,
    weights: Path,
    cases: Sequence[Case],
    places: Mapping[str, Path],
) -> None:
    device = open_device(trainee.device, trainee.threads)
    model = trainee.build().eval()
    model.load_state_dict(load_file(weights))
    trainee.make_ready(model, device)

    def fetch(case: Case) -> tuple[torch.Tensor, Window]:
        values, window = load_input(trainee.index.parent / case["input"], trainee.size)
        return as_tensor(values, device), window

    for case, (values, window) in zip(cases, Fetcher(device).ahead(fetch, cases), strict=True):
        began = time.perf_counter()
        logits = inference.logits(model.network, values)
        is_sound = logits.isfinite().all()  # else a mask would pass for an empty one
        with TemporaryDirectory() as files:
            row = model.objective.answer(logits, case, window, Path(files)) if is_sound else None
            _pack(row, time.perf_counter() - began, Path(files), places[case["case"]])


def _pack(row: dict[str, float] | None, seconds: float, files: Path, place: Path) -> None:
    """One archive a case, since clusters limit the number of files."""
    names = [str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()]
    with whole_file(place) as draft, ZipFile(draft, "w") as archive:
        archive.writestr(_ANSWER, json.dumps({"row": row, "seconds": seconds, "files": names}))
        for number, name in enumerate(names):
            archive.writestr(str(number), (files / name).read_bytes())


def _unpack(place: Path, folder: Path) -> tuple[dict[str, float] | None, float]:
    """Write a kept answer's files into `folder`, and give its row and its time."""
    with ZipFile(place) as archive:
        answer = json.loads(archive.read(_ANSWER))
        for number, name in enumerate(answer["files"]):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(archive.read(str(number)))
    return answer["row"], answer["seconds"]


def _hand_in(places: Mapping[str, Path], folder: Path, as_table: bool) -> set[str]:
    """Gather the kept answers in `folder`, and give the cases that have none."""
    answers = {case: _unpack(place, folder) for case, place in places.items()}
    save_times(folder, {case: seconds for case, (_, seconds) in answers.items()})
    rows = {case: row for case, (row, _) in answers.items() if row is not None}
    if as_table:
        save_table(folder, pd.DataFrame.from_dict(rows, orient="index"))
    return set(answers) - set(rows)
