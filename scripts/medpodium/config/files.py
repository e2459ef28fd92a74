"""YAML files, read into settings with plain messages for what is wrong."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from medpodium.io.errors import FileError, InputError, nearest, suggestion

Model = TypeVar("Model", bound=BaseModel)

DEMO = "demo"
_PATH_KEYS = {"data", "definition", "predictions", "cases"}
_KEPT_TAGS = ("tag:yaml.org,2002:merge", "tag:yaml.org,2002:null")
_EXPECTED = {
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "list_type": "a list",
    "string_type": "one word or path",
    "int_parsing": "a whole number",
    "float_parsing": "a number",
    "bool_parsing": "true or false",
}


class _TextLoader(yaml.CSafeLoader):
    """Leaves values as text for the models to type, so that `no` and `007` stay names."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would keep the last of two entries, and so drop a method unseen.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"'{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    """A file's keys and values, with each relative path made to start at the file's folder."""
    try:
        content = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        text = b"".join(path.read_bytes().splitlines()[line : line + 1]).decode(errors="replace")
        # repr shows a tab or a no-break space for what it is.
        raise FileError(path, f"line {line + 1}: {error.problem}, in {text!r:.100}") from error
    except yaml.YAMLError as error:
        raise FileError(path, "is not UTF-8 text") from error
    if not isinstance(content, dict):
        raise FileError(path, "holds no keys with values")
    return anchor_paths(content, path.parent)


def anchor_paths(content: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    anchored = dict(content)
    for key, value in content.items():
        if isinstance(value, Mapping):
            anchored[key] = anchor_paths(value, folder)
        elif key in _PATH_KEYS and isinstance(value, str) and value and not is_demo(value):
            anchored[key] = str(folder.absolute() / os.path.expanduser(value))  # noqa: PTH111
    return anchored


def is_demo(location: str) -> bool:
    """Whether a path's place is taken by `demo`, or by a made-up team such as `demo:hasty`."""
    return location.partition(":")[0] == DEMO


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` merged in at every depth. A change to null takes the key out."""
    merged = dict(base)
    for key, value in changes.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, Mapping) and isinstance(merged.get(key), Mapping):
            merged[key] = overlay(merged[key], value)
        else:
            merged[key] = value
    return merged


def validate(model: type[Model], content: Mapping[str, Any], source: str) -> Model:
    """Settings from a file's content, or an error that names the first thing wrong."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        keys = fault["loc"][:-1] if fault["type"] == "missing" else fault["loc"]
        place = ".".join(str(key) for key in keys if key != "[key]")
        raise InputError(": ".join(filter(None, [source, place, _explain(fault)]))) from error


def _explain(fault: ErrorDetails) -> str:
    kind, given = fault["type"], fault["input"]
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if kind == "missing":
        return f"the key '{fault['loc'][-1]}' is missing"
    if given in (None, {}, []):
        return "is empty"
    if kind == "literal_error":
        choices = fault["ctx"]["expected"].split("'")[1::2]
        return f"unknown value '{given}'. {suggestion(str(given), choices)}"
    expected = _EXPECTED.get(kind, fault["msg"].removeprefix("Input should be "))
    return f"expected {expected}, not {given!r:.80}"


def require_path(path: Path, folder: bool) -> None:
    """Raise ValueError unless `path` is a folder or a file, as asked."""
    if not path.exists():
        guess = _nearest_path(path)
        raise ValueError(f"{path} does not exist." + (f" Did you mean {guess}?" if guess else ""))
    if path.is_dir() != folder:
        raise ValueError(f"{path} should be a {'folder' if folder else 'file'}")


def _nearest_path(path: Path) -> Path | None:
    if path.exists():
        return path
    parent = _nearest_path(path.parent)
    if parent is None or not parent.is_dir() or not os.access(parent, os.R_OK):
        return None
    name = nearest(path.name, (entry.name for entry in parent.iterdir()))
    return parent / name if name else None
