"""Scoring folders of predictions against a folder of references."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from medpodium.config.metrics import DEFAULT_MASK_METRICS, FAILURES
from medpodium.io import nnunet
from medpodium.io.errors import FileError
from medpodium.io.labels import labels_in
from medpodium.io.masks import read_mask
from medpodium.io.matching import MASK_SUFFIXES, case_key, find_masks, match_masks
from medpodium.score.comparison import MaskScoring
from medpodium.score.segmentation import describe_references, score_methods
from medpodium.score.summary import summarise
from medpodium.score.workers import map_cases

Folder = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class FolderScores:
    """What `score_folders` found."""

    scores: pd.DataFrame
    """`method, case, label, metric, value, status, detail`. A failed case has NaN for values."""
    summary: pd.DataFrame
    """`method, label, metric, mean, cases, failed, mean_present, cases_present`."""
    ignored: dict[str, list[str]]
    """Each method's files that match no reference."""


def score_folders(
    reference: Folder,
    predictions: Folder | Mapping[str, Folder],
    *,
    labels: Sequence[int] | None = None,
    metrics: Sequence[str] = DEFAULT_MASK_METRICS,
    regions: Mapping[str, Sequence[int]] | None = None,
    tolerance: float | None = None,
    cores: int = 1,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> FolderScores:
    """Score one folder of predictions, or several by name, as `medpodium score` does.

    `labels`, `metrics`, `regions` and `tolerance` are as in `score_arrays`, except that by default
    every label of any reference is scored. `progress` is told the cases done and their total.
    An nnU-Net data set's masks bring its labels or regions, its ignore label and its folds.

    Raises:
        InputError: An argument, a folder or a reference is bad. A bad prediction raises nothing.
    """
    choose = partial(
        MaskScoring.choose, labels=labels, metrics=metrics, regions=regions, tolerance=tolerance
    )
    named = choose([]).labels
    references = find_masks(Path(reference))
    if not references:
        raise FileError(Path(reference), f"holds no mask ({', '.join(MASK_SUFFIXES)})")
    if not isinstance(predictions, Mapping):
        predictions = {method_name(predictions): predictions}
    home = nnunet.dataset_around(Path(reference))
    folds = _folds(home, Path(reference), references) if home else None
    matched = {
        name: match_masks(Path(folder), references, folds) for name, folder in predictions.items()
    }
    methods = {name: files for name, (files, _) in matched.items()}
    masks = [path.absolute() for files in methods.values() for path in files.values()]
    if folds and masks and all(nnunet.fold_of(str(path)) for path in masks):
        # Trainers alone are compared, and none was asked for a case that no fold validates on.
        references = {case: path for case, path in references.items() if folds[case]}
    score = partial(score_methods, references, methods, cores=cores, progress=progress)

    if home:
        dataset = nnunet.read_dataset(home)
        usual = None if labels or regions else dataset.regions
        scoring = choose(
            dataset.labels, regions=usual or regions, ignore_label=dataset.ignore_label
        )
        scores = score(scoring)
    else:
        # As a rule the first reference with any label has them all, which saves reading each twice.
        # If another has more, or is broken, scoring stops there, and all of them are looked at.
        found = (find_labels([path], named) for path in references.values())
        scoring = choose(next(filter(None, found), []))
        try:
            scores = score(replace(scoring, guessed=True))
        except FileError:
            scoring = choose(find_labels(references.values(), named, cores))
            scores = score(scoring)

    failed = scores.loc[scores["status"].isin(FAILURES), "case"].unique()
    described = describe_references({case: references[case] for case in failed}, scoring, cores)
    ignored = {name: extra for name, (_, extra) in matched.items()}
    return FolderScores(scores, summarise(scores, described), ignored)


def _folds(home: Path, reference: Path, cases: Iterable[str]) -> dict[str, str]:
    """Each case's fold in an nnU-Net data set, if that is known. A test case has none."""
    nowhere = dict.fromkeys(cases, "")
    if method_name(reference) == "labelsTs":
        return nowhere
    if path := nnunet.find_splits(home):
        places = nnunet.read_splits(path)[1]
        return nowhere | {case_key(case): place.fold for case, place in places.items()}
    return {}


def method_name(folder: Folder) -> str:
    """The folder's own name, also where it is given as `.`; a link keeps the link's name."""
    return Path(os.path.abspath(folder)).name  # noqa: PTH100


def find_labels(paths: Iterable[Path], named: Sequence[int], cores: int = 1) -> list[int]:
    """Every label that some of these masks has. `named` are labels that a user has asked for."""
    paths = list(paths)
    found = set().union(*map_cases(partial(_labels_of, None), paths, cores))
    if 1 in found and 255 in {*found, *named}:
        # White is a label of its own here, so a black-and-white picture was misread as label 1.
        found = set().union(*map_cases(partial(_labels_of, [*found, 255]), paths, cores))
    return sorted(found)


def _labels_of(known: Sequence[int] | None, path: Path) -> list[int]:
    return labels_in(read_mask(path, known).voxels)
