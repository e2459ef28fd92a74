"""How a rule's script reports: everything to its log, and a user's mistake to the terminal too."""

import gc
import os
import resource
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medpodium.io.errors import InputError

_FAILED = "The job failed: "


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send all output to `log`. On failure, say why in a line or two, and exit."""
    with os.fdopen(os.dup(2), "w") as terminal, Path(log).open("w") as file:
        for descriptor in (1, 2):  # also catches what compiled libraries print
            os.dup2(file.fileno(), descriptor)
        try:
            yield
        except InputError as error:
            cause, trace = str(error), ""
        except Exception as error:
            cause, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
        else:
            print(_usage(), flush=True)
            gc.freeze()  # or Python would sweep all of its libraries once more on the way out
            return
        print(f"\nError: {cause}\nLog: {log}\n", file=terminal)
        with suppress(OSError):  # on a full disk, the terminal has to do
            print(f"{trace}{_usage()}\n{_FAILED}{cause}", file=sys.stderr, flush=True)
    sys.exit(1)


def _usage() -> str:
    """What to ask a cluster for next time. The memory is that of the largest process."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(each.ru_utime + each.ru_stime for each in both)
    peak = max(each.ru_maxrss for each in both)
    if sys.platform == "linux":  # where that counts kilobytes, and starts at Snakemake's own peak
        own = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        peak = 1024 * max(int(own), both[1].ru_maxrss)
    return f"The job took {seconds:.2f} s of processor time, and at most {peak / 1e6:.0f} MB."


def failures(logs: Path, since: float) -> list[str]:
    """Why each job failed whose log was written after `since`."""
    recent = (log for log in sorted(logs.rglob("*.log")) if log.stat().st_mtime >= since)
    causes = ((log, log.read_text(errors="replace").partition(_FAILED)[2]) for log in recent)
    return [f"Error: {cause.strip()}\nLog: {log}" for log, cause in causes if cause]
