"""The demo's data: a small made-up copy of a benchmark, and three teams' submissions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from medpodium.io.errors import FileError, InputError, suggestion
from medpodium.phantoms.erdes import write_erdes
from medpodium.phantoms.feta import write_feta
from medpodium.phantoms.hrdc import write_hrdc
from medpodium.phantoms.qata import write_qata

_WRITERS: dict[str, Callable[..., None]] = {
    "erdes": write_erdes,
    "qata": write_qata,
    "hrdc": write_hrdc,
    "feta": write_feta,
}
_PARTS = ("data", "submissions")


def draw_benchmark(layout: str, folder: Path, seed: int, raw: bool = False) -> None:
    """Write `folder/data` in the official layout, and `folder/submissions/<task>/<team>`.

    `raw` is for clips, which then show a scanner's whole screen.
    """
    if layout not in _WRITERS:
        raise InputError(f"There is no demo data for '{layout}'. {suggestion(layout, _WRITERS)}")
    for part in _PARTS:
        if any((folder / part).glob("*")):
            raise FileError(folder / part, "is not empty. Remove it to draw the demo data there.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as draft:
        data, submissions = (Path(draft, part) for part in _PARTS)
        write = partial(_WRITERS[layout], raw=True) if raw else _WRITERS[layout]
        write(np.random.default_rng(seed), data, submissions)
        for drawn in (submissions, data):
            drawn.replace(folder / drawn.name)
