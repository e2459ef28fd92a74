"""The recorded runs: how long our own recipes train on two cores, and what they reach.

make speed SPEED="recorded.py [--only NAME] [--keep FOLDER]"
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from lines import BIN, ROOT, Line, show, watched

TARGETS = {"qata": (0.76, 30), "feta": (0.75, 60)}  # mean Dice, and minutes


def record(name: str, folder: Path) -> Iterator[Line]:
    options = ["--configfile", ROOT / "speed" / f"{name}.yaml", "--directory", folder / name]
    used = watched(BIN / "snakemake", "--cores", 2, *options, cwd=ROOT)
    best = pd.read_csv(folder / name / "results" / name / "segmentation/leaderboard.csv").iloc[0]
    interval = f"{best['dice']:.3f} ({best['dice_low']:.3f} to {best['dice_high']:.3f})"
    yield Line(f"{name}: mean Dice", interval, best["dice"], at_least=TARGETS[name][0])
    yield Line(
        f"{name}: minutes, the whole run", str(used), used.clock / 60, at_most=TARGETS[name][1]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=list(TARGETS))
    parser.add_argument("--keep", type=Path, help="an empty folder in which the runs stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = (options.keep or Path(scratch)).absolute(), options.only or TARGETS
        show("Recorded runs", (line for name in names for line in record(name, folder)))


if __name__ == "__main__":
    main()
