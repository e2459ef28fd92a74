"""Running each fold's network on the cases that it never saw."""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file
from torch import nn

from medpodium.config.base import Settings
from medpodium.config.tasks import Segmentation
from medpodium.data.table import scored_cases
from medpodium.io.digests import ABSENT, digest_file, digest_of
from medpodium.io.submitted import save_failures
from medpodium.models.answers import Files, save_table, save_times
from medpodium.models.devices import forward, open_device
from medpodium.models.kept import KeptAnswers, Record
from medpodium.models.objectives import Case
from medpodium.models.samples import Fetcher, as_tensor, load_input, with_inputs
from medpodium.models.trainee import Trainee
from medpodium.preprocess.window import Window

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
    cases, kept = scored_cases(cases), KeptAnswers.beside(folder)
    readable = with_inputs(cases, trainee.index)
    answers = keep_answers(trainee, inference, readable, weights, code, kept)
    kept.forget_others({key for key, _ in answers.values()})
    rows = {case: record.row for case, (_, record) in answers.items() if record.row is not None}
    if isinstance(trainee.task, Segmentation):
        for case in rows:
            kept.hand_in(answers[case][0], folder, case)
    else:
        save_table(folder, pd.DataFrame.from_dict(rows, orient="index"))
    save_times(folder, {case: record.seconds for case, (_, record) in answers.items()})
    unread = cases.drop(readable.index)[["case", "image_digest"]].to_numpy()
    failures = {case: _NO_IMAGE if digest == ABSENT else _BAD_IMAGE for case, digest in unread}
    save_failures(folder, failures | dict.fromkeys(answers.keys() - rows, _BAD_OUTPUT))


def keep_answers(
    trainee: Trainee,
    inference: Inference,
    readable: pd.DataFrame,
    weights: Sequence[Path],
    code: str,
    kept: KeptAnswers,
) -> dict[str, tuple[str, Record]]:
    """Run the cases that have no kept answer yet, and give the key and the record of each."""
    answers: dict[str, tuple[str, Record]] = {}
    for fold, path in enumerate(weights):
        network = digest_of(trainee.digest, inference.model_dump(), digest_file(path), code)
        rows = scored_cases(readable, fold)[["case", "image", "input"]].to_dict("records")
        asked = {digest_of(network, each["case"], each["input"]): each for each in rows}
        records = {key: record for key in asked if (record := kept.recall(key))}
        new = {key: case for key, case in asked.items() if key not in records}
        print(f"Fold {fold}: {len(new):,} of {len(asked):,} cases are to be run.", flush=True)
        if new:
            given = _answers(trainee, inference, path, list(new.values()))
            records |= {key: kept.keep(key, *each) for key, each in zip(new, given, strict=True)}
        answers |= {case["case"]: (key, records[key]) for key, case in asked.items()}
    return answers


def _answers(
    trainee: Trainee, inference: Inference, weights: Path, cases: Sequence[Case]
) -> Iterator[tuple[Record, Files]]:
    device, inputs = open_device(trainee.device, trainee.threads), trainee.index.parent
    model = trainee.build().eval()
    model.load_state_dict(load_file(weights))
    trainee.make_ready(model, device)

    def fetch(case: Case) -> tuple[torch.Tensor, Window]:
        values, window = load_input(inputs / case["input"], trainee.size)
        return as_tensor(values, device), window

    for case, (values, window) in zip(cases, Fetcher(device).ahead(fetch, cases), strict=True):
        began = time.perf_counter()
        logits = inference.logits(model.network, values)
        is_sound = np.isfinite(logits.numpy()).all()  # else a mask would pass for an empty one
        row, files = model.objective.answer(logits, case, window) if is_sound else (None, {})
        yield Record(time.perf_counter() - began, row), files
