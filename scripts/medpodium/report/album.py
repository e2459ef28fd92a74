"""Pictures that are kept between runs, so that a new team costs only the drawing of its own."""

from collections.abc import Callable
from pathlib import Path

from medpodium.io.bundles import read_header, write_bundle
from medpodium.report.pictures import Panel


class Album:
    def __init__(self, path: Path, code: str) -> None:
        self._path, self._code = path, code
        self._earlier = (read_header(path) or {}).get(code, {})
        self._used: dict[str, list[Panel]] = {}

    def panels(self, key: str, draw: Callable[[], list[Panel]]) -> list[Panel]:
        """`key` is a digest of all that `draw` reads."""
        if key not in self._used:
            self._used[key] = [Panel(*each) for each in self._earlier.get(key, [])] or draw()
        return self._used[key]

    def save(self) -> None:
        """Keep those that were asked for, and no others."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_bundle(self._path, {self._code: self._used}, [])
