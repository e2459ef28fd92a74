"""Scores of masks, kept under a digest of both files so that a pair is scored only once."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from medpodium.data.table import blank_shape
from medpodium.io.digests import digest_files, digest_of
from medpodium.io.folders import whole_file
from medpodium.score.comparison import MaskScoring
from medpodium.score.segmentation import BlankReference, Outcome, Reference, each_case, tabulate

KEPT = "kept_scores.json"  # in a method's folder


@dataclass(frozen=True)
class Memory:
    """Where earlier jobs left their outcomes, and where this one leaves all that it used."""

    code: str
    earlier: Sequence[Path]
    file: Path

    def recall(self) -> dict[str, Outcome]:
        known: dict[str, list] = {}
        for path in self.earlier:
            # A machine that goes down may leave one empty.
            with suppress(FileNotFoundError, ValueError):
                known |= json.loads(path.read_bytes())
        return {key: Outcome(*fields) for key, fields in known.items()}

    def keep(self, outcomes: Mapping[str, Outcome]) -> None:
        with whole_file(self.file) as draft:
            draft.write_text(json.dumps(outcomes))


def references_of(cases: pd.DataFrame, data: Path) -> dict[str, Reference]:
    return {
        case: BlankReference(shape, data / image) if (shape := blank_shape(truth)) else data / truth
        for case, image, truth in cases[["case", "image", "truth"]].to_numpy()
    }


def score_new(
    cases: pd.DataFrame,
    data: Path,
    folder: Path,
    masks: Mapping[str, Path],
    scoring: MaskScoring,
    memory: Memory,
    cores: int,
) -> pd.DataFrame:
    """`score_cases`, for `masks` that lie in `folder`."""
    keys, known = _keys(cases, folder, masks, [repr(scoring), memory.code]), memory.recall()
    new = references_of(cases[[key not in known for key in keys.values()]], data)
    print(f"{len(new):,} of {len(cases):,} cases are to be scored.", flush=True)
    for case, (outcome,) in zip(new, each_case(new, [masks], scoring, cores), strict=True):
        known[keys[case]] = outcome
    memory.keep({key: known[key] for key in keys.values()})
    outcomes = [known[key] for key in keys.values()]
    return tabulate([""], list(keys), outcomes, scoring).drop(columns="method")


def _keys(
    cases: pd.DataFrame, folder: Path, masks: Mapping[str, Path], settings: list[str]
) -> dict[str, str]:
    prefix, common = f"{folder}/", digest_of(settings)
    names = {case: str(masks[case]).removeprefix(prefix) for case in cases["case"] if case in masks}
    digests = digest_files(folder, names.values())
    # A control's truth is its blank size and its image. A failure's cause names the mask's file.
    truths = cases[["case", "truth", "truth_digest", "image_digest"]].to_numpy().tolist()
    return {
        case: digest_of(common, truth, name := names.get(case), name and digests[name])
        for case, *truth in truths
    }
