"""Digests of the code behind each script, since Snakemake does not follow imports."""

import re
from functools import cache
from pathlib import Path

from medpodium.io.digests import digest_file, digest_of

# Also matches imports inside functions. A test holds this to what Python really imports.
_IMPORT = re.compile(
    r"^\s*(?:from|import) (medpodium[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)


def code_digest(script: Path, *further: Path) -> str:
    """A digest of a script, the library files that it reaches, and any `further` files."""
    return digest_of([_digest(path) for path in (*sorted(reached_files(script)), *further)])


def reached_files(script: Path) -> set[Path]:
    """The script, the modules that it imports however indirectly, and their templates."""
    reached, waiting = set(), [script]
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting += _imports(path, script.parent)
    folders = {path.parent / "templates" for path in reached}
    return reached | {file for folder in folders for file in folder.rglob("*") if file.is_file()}


@cache
def _imports(path: Path, root: Path) -> list[Path]:
    if path.name == "__init__.py":  # these import nothing until a Python user asks for a name
        return []
    modules = []
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    files = (root / f"{module.replace('.', '/')}.py" for module in modules)
    return [file for file in files if file.is_file()]


_digest = cache(digest_file)
