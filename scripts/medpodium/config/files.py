"""YAML files, read into settings with plain messages for what is wrong."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from medpodium.config.paths import PathKeys, anchor_paths
from medpodium.io.errors import FileError, InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)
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


def read_yaml(path: Path, path_keys: PathKeys) -> dict[str, Any]:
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
    return anchor_paths(content, path.parent, path_keys)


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
        place = ".".join(str(key) for key in keys if not _is_ours(key))
        raise InputError(": ".join(filter(None, [source, place, _explain(fault)]))) from error


def _is_ours(key: object) -> bool:
    """Whether a part of a fault's place is pydantic's name for a type, and no key of the user's."""
    return key in ("[key]", "constrained-str")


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
