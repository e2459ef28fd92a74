"""Methods that name others under `from`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from medpodium.config.base import Settings
from medpodium.config.derived import Ensemble, FromMasks
from medpodium.config.tasks import Measurement, Segmentation, Task
from medpodium.data.table import load_cases, scored_cases
from medpodium.models.detection import detect
from medpodium.models.ensembles import combine
from medpodium.models.members import Member
from medpodium.models.regression import regress


class Derivation(Settings):
    """What such a method depends on."""

    method: Ensemble | FromMasks
    task: Task
    source_task: Task
    sources: list[tuple[str, str, str]]  # each entry's task, its key and its method's name
    submissions: list[dict[str, Any]]  # digests, which only make the job run again
    folds: int


def derive(
    derivation: Derivation, task_name: str, cases: Path, locations: Mapping[str, Any], folder: Path
) -> None:
    own, theirs = (load_cases(cases, name) for name in (task_name, derivation.sources[0][0]))
    members = [
        Member(
            name,
            Path(locations["folders"][task][key], "scores.csv"),
            Path(locations["predictions"][task][key]),
            scored_cases(theirs),
            Path(made) if (made := locations["answers"][task][key]) else None,
        )
        for task, key, name in derivation.sources
    ]
    task, source_task = derivation.task, derivation.source_task
    if isinstance(derivation.method, Ensemble):
        combine(members, derivation.method.ensemble == "vote", task, folder)
        return
    assert isinstance(source_task, Segmentation)
    if isinstance(task, Measurement):
        data = Path(locations["data"])
        regress(members[0], theirs, source_task, task, own, derivation.folds, data, folder)
    else:
        detect(members[0], source_task, list(scored_cases(own)["case"]), folder)
