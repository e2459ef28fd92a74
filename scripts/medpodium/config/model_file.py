"""A folder or archive in HRDC's format: where its `model.py` is, and what is plainly wrong."""

import ast
import sys
import warnings
from pathlib import Path

from medpodium.io.archives import is_archive, list_archive, read_entry
from medpodium.io.errors import FileError, some
from medpodium.io.folders import list_files
from medpodium.io.submitted import split_at_archive

MODEL_FILE = "model.py"
_MOST_BYTES = 1 << 22
_NO_PYTHON = (SyntaxError, ValueError, RecursionError)


def program_files(folder: Path) -> list[str]:
    """The files that make up a program, without hidden ones and Python's caches."""
    return [name for name in list_files(folder, ("",)) if "__pycache__" not in name.split("/")]


def model_source(path: Path) -> tuple[Path, str]:
    """The folder or archive, and the start of the names that count, as in `team.zip/task`."""
    archive, part = split_at_archive(path) or (path, Path())
    return archive, "".join(f"{folder}/" for folder in part.parts)


def find_model_file(path: Path) -> str:
    """The path of the topmost `model.py` within a folder or an archive."""
    path, part = model_source(path)
    if not (path.is_dir() or is_archive(path)):
        raise FileError(path, f"should be a folder or a zip that holds {MODEL_FILE}")
    names = program_files(path) if path.is_dir() else list_archive(path)
    names = [name for name in names if name.startswith(part)]
    found = [name for name in names if name.rpartition("/")[2] == MODEL_FILE]
    if not found:
        scripts = [name for name in names if name.lower().endswith(".py")]
        raise FileError(path, f"holds no {MODEL_FILE}{f', only {some(scripts)}' * bool(scripts)}")
    top = min(name.count("/") for name in found)
    found = [name for name in found if name.count("/") == top]
    if len(found) > 1:
        raise FileError(path, f"holds more than one {MODEL_FILE}: {some(found)}")
    return found[0]


def source_faults(path: Path) -> list[str]:
    """What would keep `model.py` from serving, as far as reading it tells."""
    source = _source(path)
    if source is None:
        return []
    try:
        module = _parse(source)
    except _NO_PYTHON as error:
        line = f", line {error.lineno}," if isinstance(error, SyntaxError) and error.lineno else ""
        version = "{}.{}".format(*sys.version_info)
        return [f"{MODEL_FILE}{line} is no valid Python {version}: {error.args[0]}"]
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    for own in reversed(classes):
        if own.name == "model":
            lacking = [name for name in ("load", "predict") if name not in _names_set_in(own)]
            may_inherit = any(ast.unparse(base) != "object" for base in own.bases)
            return [] if may_inherit else [f"the class 'model' has no '{n}'" for n in lacking]
    if {"model", "*"} & _names_set_in(module):
        return []
    others = f", only {some(each.name for each in classes)}" if classes else ""
    return [f"{MODEL_FILE} has no class 'model'{others}"]


def has_model_class(path: Path) -> bool:
    """Whether `model.py` defines or imports the class. A training script only sets the name."""
    try:
        module = _parse(_source(path) or b"")
    except (FileError, *_NO_PYTHON):
        return False
    classes = {node.name for node in module.body if isinstance(node, ast.ClassDef)}
    imports = [node for node in module.body if isinstance(node, ast.ImportFrom)]
    return "model" in classes.union(*map(_names_set_in, imports))


def _source(path: Path) -> bytes | None:
    """The text of `model.py`, or None where it cannot be had at once."""
    place, name = model_source(path)[0], find_model_file(path)
    if not place.is_dir():
        source = read_entry(place, name, _MOST_BYTES)
        return source if 0 < len(source) < _MOST_BYTES else None
    try:
        with (place / name).open("rb") as file:
            source = file.read(_MOST_BYTES)
    except OSError as error:
        raise FileError(place, f"holds a {MODEL_FILE} that cannot be read") from error
    return source if len(source) < _MOST_BYTES else None


def _parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def _names_set_in(scope: ast.AST) -> set[str]:
    names = set()
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            names |= _names_set_in(node)
    return names
