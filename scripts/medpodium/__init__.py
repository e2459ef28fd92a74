"""From a medical-imaging benchmark to a leaderboard that can be defended."""

from __future__ import annotations  # a method's own environment may have an older Python

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each is imported at its first use: every module of the library passes through here.
# Type checkers read the same names from __init__.pyi.
_HOMES = {
    "FileError": "medpodium.io.errors",
    "InputError": "medpodium.io.errors",
    "score_arrays": "medpodium.score.pairs",
    "score_files": "medpodium.score.pairs",
    "score_folders": "medpodium.score.folders",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'medpodium' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
