"""The paths that configs and definitions hold."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from medpodium.io.errors import nearest

PathKeys = Mapping[str, tuple[str, ...]]

DEMO = "demo"
# The keys that hold paths, each with the words that are no path there.
DEFINITION_PATHS: PathKeys = {"cases": ()}
CONFIG_PATHS: PathKeys = {
    **dict.fromkeys(["definition", "test", "submissions", "path", "predictions", "boxes"], ()),
    **dict.fromkeys(["onnx", "python", "environment", "folder", "files"], ()),
    **dict.fromkeys(["weights", "encoder_weights"], ("published", "none")),
    "data": ("download",),
}


def anchor_paths(content: Mapping[str, Any], folder: Path, keys: PathKeys) -> dict[str, Any]:
    anchored = dict(content)
    if isinstance(content.get("command"), str | list):
        anchored.setdefault("folder", ".")
    for key, value in anchored.items():
        if key == "for_each" or (key == "arguments" and is_class(str(content.get("baseline")))):
            continue  # the user's own keys, whatever they are called
        if isinstance(value, Mapping):
            anchored[key] = anchor_paths(value, folder, keys)
        elif key in keys or (key == "baseline" and is_class(str(value))):
            anchored[key] = _anchor(value, folder, keys.get(key, ()))
    return anchored


def _anchor(value: Any, folder: Path, words: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        return [_anchor(each, folder, words) for each in value]
    if not isinstance(value, str) or not value or is_demo(value) or "://" in value:
        return value
    if value.lower() in words:
        return value.lower()
    return str(folder.absolute() / os.path.expanduser(value))  # noqa: PTH111


def is_class(baseline: str) -> bool:
    """Whether a baseline is the user's own network, as `file.py:Class`."""
    return re.fullmatch(r".+\.py:\w+", baseline) is not None


def is_demo(location: str) -> bool:
    """Whether a path's place is taken by `demo`, or by a made-up team such as `demo:hasty`."""
    return location.partition(":")[0] == DEMO


def require_path(path: Path, folder: bool | None = None) -> None:
    """Raise ValueError unless `path` exists, as a folder or a file if either is asked for."""
    if not path.exists():
        guess = _nearest_path(path)
        raise ValueError(f"{path} does not exist." + (f" Did you mean {guess}?" if guess else ""))
    if folder is not None and path.is_dir() != folder:
        raise ValueError(f"{path} should be a {'folder' if folder else 'file'}")


def _nearest_path(path: Path) -> Path | None:
    if path.exists():
        return path
    parent = _nearest_path(path.parent)
    if parent is None or not parent.is_dir() or not os.access(parent, os.R_OK):
        return None
    name = nearest(path.name, (entry.name for entry in parent.iterdir()))
    return parent / name if name else None
