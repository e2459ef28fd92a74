"""How long the commands take on next to nothing, against importing NumPy."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lines import BIN, Line, show, watched

from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask

TURNS = 5


def write_pair(folder: Path, name: str, shape: tuple[int, ...]) -> list[object]:
    """Two small masks, and the arguments that score them."""
    mask = np.zeros(shape, np.uint8)
    mask[(slice(8, 20),) * len(shape)] = 1
    grid = Grid(shape, (1.0,) * 3 if len(shape) == 3 else None)
    sides = [folder / name / side for side in ("truth", "team")]
    for shift, side in enumerate(sides):
        write_mask(side / name, np.roll(mask, shift), grid)
    return ["score", *sides, "--out", folder / "out"]


def lines(folder: Path) -> Iterator[Line]:
    picture, volume = write_pair(folder, "a.png", (64, 64)), write_pair(folder, "a.nii", (32,) * 3)
    commands = {
        "--help": (["--help"], 2),
        "score, one pair of pictures": (picture, 6),
        "score, one pair of volumes": (volume, 6),
        "score --metrics dice, one pair of pictures": ([*picture, "--metrics", "dice"], 6),
        "rank, that pair": (["rank", folder / "out/scores.csv", "--out", folder / "ranked"], None),
    }
    for title, (arguments, most) in commands.items():
        pair = [BIN / "medpodium", *arguments], [BIN / "python", "-c", "import numpy"]
        turns = [[watched(*command).clock for command in pair] for _ in range(TURNS)]
        ours, numpy = np.min(turns, axis=0)
        figures = f"{ours:.2f} s against {numpy:.2f} s"
        yield Line(f"medpodium {title}", figures, ours / numpy, at_most=most)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show("Start-up, over importing NumPy", lines(Path(scratch)))
