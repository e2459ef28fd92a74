"""What can be known of a user's own network without running its code."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def split(baseline: str) -> tuple[Path, str]:
    """The two parts of `file.py:Class`."""
    file, _, name = baseline.rpartition(":")
    return Path(file), name


def typed(value: Any) -> Any:
    """Text from a config as YAML would type it, through lists and mappings."""
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [typed(each) for each in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?[0-9]+", value):
        return int(value)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", value):
        return float(value)
    return _WORDS.get(value.lower(), value)


def sources(file: Path) -> list[Path]:
    """The file, and those in or under its folder that it imports, however indirectly."""
    reached, waiting = set(), [file]
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting += _imported(path, file.parent)
    return [file, *sorted(reached - {file})]


def _imported(path: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return  # importing it will say why
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_along(root, alias.name.split("."))
        elif isinstance(node, ast.ImportFrom) and node.level <= len(path.parents):
            start = path.parents[node.level - 1] if node.level else root
            module = node.module.split(".") if node.module else []
            for alias in node.names:
                yield from _files_along(start, [*module, alias.name])


def _files_along(folder: Path, parts: list[str]) -> Iterator[Path]:
    """The files behind a dotted name. A package counts whole, as it may import by computed name."""
    for part in parts:
        if (module := folder / f"{part}.py").is_file():
            yield module
        folder /= part
        if (folder / "__init__.py").is_file():
            yield from folder.rglob("*.py")
            return
