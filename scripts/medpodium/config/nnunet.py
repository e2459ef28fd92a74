"""What an nnU-Net data set says of itself, filled into a definition that leaves it open."""

from pathlib import Path
from typing import Any

from medpodium.config import paths
from medpodium.config.sources import DataSettings
from medpodium.io import nnunet
from medpodium.io.folders import VOLUME_SUFFIXES

TASK = "segmentation"  # the name of the task, unless the definition has its own


def complete(content: dict[str, Any], run: DataSettings, home: Path) -> dict[str, Any]:
    """A definition's keys, with those of its data set. `home` is the definition's folder."""
    if str(content.get("layout")).lower() != "nnunet":
        return content
    folder = _folder(run)
    dataset = nnunet.read_dataset(folder)
    usual = {
        "kind": "segmentation",
        "labels": dataset.labels,
        "regions": dataset.regions,
        "ignore_label": dataset.ignore_label,
    }
    tasks = content.get("tasks") or {TASK: {}}
    if isinstance(tasks, dict):
        tasks = {
            name: usual | (task or {}) if isinstance(task, dict | None) else task
            for name, task in tasks.items()
        }
    is_tested = bool(run.test or nnunet.files_of(folder, "labelsTs", dataset.ending))
    evaluation = {"evaluation": "test_set" if is_tested else "cross_validation"}
    content = _images(folder, dataset) | evaluation | content | {"tasks": tasks}
    if run.test or str(content["evaluation"]).lower() != "cross_validation":
        if content.get("folds_file"):
            raise ValueError("'folds_file' needs 'evaluation: cross_validation', and no 'test'")
        return content
    return content | _folds(content, folder, home)


def _folder(run: DataSettings) -> Path:
    wanted = f"the layout 'nnunet' needs as 'data' the folder that holds {nnunet.DESCRIPTION}"
    given = [Path(each) for each in (run.data, run.test) if each]
    if not given or run.data in (paths.DEMO, "download"):
        raise ValueError(wanted)
    for folder in given:
        paths.require_path(folder)
        if not (folder / nnunet.DESCRIPTION).is_file():
            advice = (
                "Name one DatasetXXX folder." if folder.is_dir() else "Unpack an archive first."
            )
            raise ValueError(f"{wanted}, and {folder} is not that. {advice}")
    return given[0]


def _images(folder: Path, dataset: nnunet.Dataset) -> dict[str, Any]:
    if dataset.ending.lower() in VOLUME_SUFFIXES:
        return {"modality": "volume", "channels": dataset.channels}
    # The colours of a picture, and its alpha, count as channels but share one file.
    parts = (nnunet.files_of(folder, part, dataset.ending) for part in ("imagesTr", "imagesTs"))
    has_several = any(name.endswith("_0001") for names in parts for name in names)
    has_several |= any(len(images) > 1 for images, _ in dataset.listed.values())
    if len(dataset.channels) in (3, 4) and not has_several:
        return {"modality": "photo", "channels": ["RGB"]}
    return {"modality": "xray", "channels": dataset.channels}


def _folds(content: dict[str, Any], folder: Path, home: Path) -> dict[str, Any]:
    named = content.get("folds_file")
    path = home.absolute() / Path(str(named)).expanduser() if named else nnunet.find_splits(folder)
    if path is None:
        return {}
    paths.require_path(path, folder=False)
    count, _ = nnunet.read_splits(path)
    if str(content.get("folds", count)) != str(count):
        raise ValueError(f"{path} has {count} folds, so leave out 'folds'")
    return {"folds": count, "folds_file": str(path)}
