"""How fast masks are scored, as ratios to other tools in one run, on results that agree.

    make speed SPEED="scoring.py [--brains FOLDER] [--only ROW] [--seed N]"

The brains are label maps with FeTA's seven labels. The seed chooses them and their faults.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import scoring_cases as cases
from lines import SAMPLES, Line, show, timed, watched
from PIL import Image

from medpodium import score_arrays, score_folders
from medpodium.config.metrics import DEFAULT_MASK_METRICS, MASK, PIXEL_COUNTS
from medpodium.io.grids import Grid
from medpodium.io.masks import write_mask
from medpodium.io.matching import find_masks
from medpodium.io.volumes import write_volume
from medpodium.score.segmentation import MaskScoring, score_cases

PAIRS_OF_FILES = 30
REPEATS = 6  # which makes the 180 cases of FeTA's test set
PAIRS_OF_PICTURES = 5_000
GRID = Grid((cases.SIDE,) * 3, cases.SPACING)


def run(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def require_agreement(ours: Any, theirs: Any, what: str) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6, equal_nan=False, err_msg=what)


class Benchmark:
    """Each public method is a row, and yields its lines."""

    def __init__(self, brains: Path, seed: int, folder: Path) -> None:
        self.paths, self.seed, self.folder = list(find_masks(brains).values()), seed, folder

    def hd95(self) -> Iterator[Line]:
        yield self._race("HD95, good prediction", cases.good, 3, 20, ["hd95"])

    def good(self) -> Iterator[Line]:
        yield self._race("All FeTA metrics, good prediction", cases.good, 3, 15)

    def far(self) -> Iterator[Line]:
        yield self._race("All FeTA metrics, far-off prediction", cases.far_off, 3, 3)

    def noise(self) -> Iterator[Line]:
        yield self._race("All FeTA metrics, 10% salt and pepper", cases.noisy, 1, 3)
        yield self._race("All FeTA metrics, nothing but noise", cases.pure_noise, 1, 3)

    def command(self) -> Iterator[Line]:
        ours, out = self._time_command(cores=1), self.folder / "peers.csv"
        script = Path(__file__).with_name("scoring_peers.py")
        theirs, _ = timed(partial(run, script, *self._files, out), clock=time.perf_counter)
        key = ["case", "label", "metric"]
        tables = [pd.read_csv(path, index_col=key) for path in (self.folder / "scores.csv", out)]
        require_agreement(*(table["value"].sort_index() for table in tables), "the command")
        work = f"medpodium score, {PAIRS_OF_FILES} pairs, start-up included"
        yield Line(work, f"{ours:.2f} s against {theirs:.1f} s", theirs / ours, at_least=10)

    def cores(self) -> Iterator[Line]:
        (one, alone), (two, shared) = (
            timed(partial(score_folders, *self._files, cores=n), 3, time.perf_counter)
            for n in (1, 2)
        )
        pd.testing.assert_frame_equal(alone.scores, shared.scores, check_exact=True)
        work = f"Two cores against one, {PAIRS_OF_FILES} pairs"
        yield Line(work, f"{two:.2f} s against {one:.2f} s", one / two, at_least=1.7)
        one, two = (self._time_command(cores) for cores in (1, 2))
        yield Line("  with the command's start-up", f"{two:.2f} s against {one:.2f} s", one / two)
        folders = [self._repeated(folder) for folder in self._files]
        one, two = (self._time_command(cores, folders) for cores in (1, 2))
        work = f"  the command on {REPEATS * PAIRS_OF_FILES} pairs"
        yield Line(work, f"{two:.2f} s against {one:.2f} s", one / two, at_least=1.7)

    def pictures(self) -> Iterator[Line]:
        cases.write_pictures(self.folder / "png", PAIRS_OF_PICTURES, self._rng())
        true, predicted = (find_masks(self.folder / "png" / n) for n in ("reference", "prediction"))
        files = [str(path) for path in (*true.values(), *predicted.values())]
        decoders = {
            "Pillow": lambda file: np.asarray(Image.open(file)),
            "OpenCV": lambda file: cv2.imread(file, cv2.IMREAD_UNCHANGED),
        }
        score = partial(score_cases, true, predicted, MaskScoring([1], PIXEL_COUNTS))
        best: dict[str, float] = {}
        for _ in range(5):  # in turns, so that a slow spell of the machine falls on all
            times = {"ours": timed(score)[0]}
            for name, decode in decoders.items():
                times[name] = timed(lambda: sum(decode(f).size for f in files))[0]  # noqa: B023
            best = {name: min(took, best.get(name, took)) for name, took in times.items()}
        pairs = zip(files[: len(true)], files[len(true) :], strict=True)
        both = [np.count_nonzero(np.bitwise_and(*map(decoders["OpenCV"], pair))) for pair in pairs]
        require_agreement(score().query("metric == 'tp'")["value"], both, "pixel counts")
        for name in decoders:
            work = f"Pixel counts on {len(files):,} PNGs, over {name} decoding"
            figures = f"{best['ours']:.2f} s against {best[name]:.2f} s"
            yield Line(work, figures, best["ours"] / best[name], at_most=1.5)

    def ct(self) -> Iterator[Line]:
        def cost(pair: cases.Pair, spacing: tuple[float, ...], labels: range) -> float:
            work = partial(score_arrays, *pair, spacing, labels=labels)
            return timed(work, 3)[0] / pair[0].size * 1e9

        brains = [cost(pair, cases.SPACING, cases.LABELS) for pair in self._pairs(cases.good, 3)]
        body, feta = cost(cases.ct(self._rng()), cases.CT_SPACING, cases.CT_LABELS), np.mean(brains)
        figures = f"{body:.2f} ns against {feta:.2f} ns"
        yield Line("A voxel of a CT with 100 labels, over FeTA's", figures, body / feta, at_most=2)

    def memory(self) -> Iterator[Line]:
        for fault in (cases.good, cases.pure_noise):
            folders = [self.folder / fault.__name__ / name for name in ("reference", "prediction")]
            for folder, voxels in zip(folders, next(self._pairs(fault, 1)), strict=True):
                write_mask(folder / "case.nii.gz", voxels, GRID)
            options = "--metrics", ",".join(MASK), "--tolerance", 1, "--cores", 1
            peak = watched(sys.executable, *self._score(*folders), *options).gigabytes
            work = f"Peak GB, every metric, {fault.__name__.replace('_', ' ')} prediction"
            yield Line(work, "", peak, at_most=1)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _pairs(self, fault: Callable[..., np.ndarray], count: int) -> Iterator[cases.Pair]:
        rng = self._rng()
        for index in np.resize(rng.permutation(len(self.paths)), count):
            truth = cases.brain(self.paths[index], rng)
            yield truth, np.ascontiguousarray(fault(truth, rng))

    def _race(
        self,
        work: str,
        fault: Callable[..., np.ndarray],
        count: int,
        target: float,
        metrics: list[str] | None = None,
    ) -> Line:
        import scoring_peers as peers  # the other rows need no peer

        peer = partial(peers.by_exacta, overlap=False) if metrics else peers.all_metrics
        options = {"labels": cases.LABELS, "metrics": metrics or DEFAULT_MASK_METRICS}
        tiny = np.arange(8, dtype=np.uint8).reshape(2, 2, 2)
        peer(tiny, tiny, cases.SPACING)  # neither side's first call is timed
        ours = theirs = 0.0
        for pair in self._pairs(fault, count):
            our_time, table = timed(partial(score_arrays, *pair, cases.SPACING, **options), 2)
            their_time, expected = timed(partial(peer, *pair, cases.SPACING))
            for name, values in expected.items():
                require_agreement(table[name], values, f"{work}: {name}")
            ours, theirs = ours + our_time / count, theirs + their_time / count
        return Line(work, f"{ours:.3f} s against {theirs:.2f} s", theirs / ours, at_least=target)

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        """References stored as float32, as FeTA's are, and good predictions stored as uint8."""
        references, predictions = self.folder / "reference", self.folder / "prediction"
        for i, (truth, prediction) in enumerate(self._pairs(cases.good, PAIRS_OF_FILES)):
            write_volume(references / f"case{i:02}.nii.gz", truth.astype(np.float32), GRID)
            write_mask(predictions / f"case{i:02}.nii.gz", prediction, GRID)
        return references, predictions

    def _score(self, *folders: Path) -> list[object]:
        return ["-m", "medpodium.cli.main", "score", *folders, "--out", self.folder]

    def _repeated(self, folder: Path) -> Path:
        links = self.folder / "repeated" / folder.name
        links.mkdir(parents=True)
        for repeat, path in product(range(REPEATS), folder.iterdir()):
            (links / f"{repeat}{path.name}").symlink_to(path)
        return links

    def _time_command(self, cores: int, folders: Sequence[Path] = ()) -> float:
        work = partial(run, *self._score(*folders or self._files), "--cores", cores)
        return timed(work, 2, time.perf_counter)[0]


def main() -> None:
    rows = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--brains", type=Path, default=SAMPLES / "fetal/atlas")
    parser.add_argument("--only", action="append", choices=rows, help="run this row alone")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.brains, arguments.seed, Path(folder))
        if not benchmark.paths:
            parser.error(f"{arguments.brains} holds no label map")
        lines = (line for row in arguments.only or rows for line in getattr(benchmark, row)())
        show("Scoring masks", lines)


if __name__ == "__main__":
    main()
