"""The lines of the table that the benchmarks print, and the clocks behind them."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / ".venv" / "bin"
SAMPLES = ROOT.parent / "shared" / "data"  # the tests' real data
# Reports what its child used. A process forked from a large one would start with that one's peak.
_WATCH = """import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (sys.platform == "darwin" or 1024)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e9)
sys.exit(code)
"""


class Line(NamedTuple):
    work: str
    figures: str
    result: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.result is None:
            return f"{self.work:<56}{self.figures}"
        verdict = ""
        if self.at_least:
            verdict = f"≥ {self.at_least:<4} {'met' if self.result >= self.at_least else 'MISSED'}"
        elif self.at_most:
            verdict = f"≤ {self.at_most:<4} {'met' if self.result <= self.at_most else 'MISSED'}"
        return f"{self.work:<56}{self.figures:<40}{self.result:7.2f}  {verdict}"


def show(title: str, lines: Iterable[Line]) -> None:
    print(f"\n{title}", flush=True)
    for line in lines:
        print(f"  {line}", flush=True)


class Usage(NamedTuple):
    clock: float
    processor: float  # of the process and its children
    gigabytes: float  # the peak of the largest of them

    def __str__(self) -> str:
        return f"{self.clock:.1f} s, {self.processor:.1f} CPU s, {self.gigabytes:.2f} GB"


def watched(*command: object, **options: Any) -> Usage:
    """Run a command. Its output is shown only if it fails."""
    words = [sys.executable, "-c", _WATCH, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return Usage(*map(float, done.stdout.split()))


def timed(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """The best time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result
