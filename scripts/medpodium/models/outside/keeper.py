"""Runs a program, and sees to it that none of its processes outlives it or the job.

    python keeper.py LIFELINE PROGRAM...

LIFELINE is the descriptor of a socket. When the job closes its end or dies, the program is stopped.
When all processes are gone, the program's exit code is written there. This starts once for each
case of a command, so it imports little.
"""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_NOT_FOUND = 127
# Each signal, and how many seconds it gets to work. The first lets Docker stop its container.
_STOPS = ((signal.SIGTERM, 2), (signal.SIGKILL, 10))


def keep(lifeline: int, command: list[str]) -> None:
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":  # orphans become our children, even in a session of their own
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    signals, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        ignored = (signal.SIGPIPE, signal.SIGXFSZ)  # by Python, and not by other programs
        program = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=ignored)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", flush=True)
        code = _NOT_FOUND
    else:
        code = _see_through(program, lifeline, signals)
    with suppress(OSError):
        os.write(lifeline, b"%d" % code)


def _see_through(program: int, lifeline: int, signals: int) -> int:
    codes: dict[int, int] = {}
    while program not in codes and lifeline not in select.select([lifeline, signals], [], [])[0]:
        if set(os.read(signals, 4096)) != {signal.SIGCHLD}:
            break
        _reap(codes)
    for number, seconds in _STOPS:
        deadline, told = time.monotonic() + seconds, set[int]()
        with suppress(OSError):
            os.killpg(program, number)
        while _reap(codes) and time.monotonic() < deadline:
            for child in _children() - told:
                told.add(child)
                with suppress(OSError):
                    if os.getpgid(child) != program:
                        os.kill(child, number)
            time.sleep(0.005)
    return codes.get(program, -signal.SIGKILL)


def _reap(codes: dict[int, int]) -> bool:
    """Note the exit codes of the children that have ended, and say whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _children() -> set[int]:
    children = set()
    # pathlib would take as long to import as all the rest.
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else []):  # noqa: PTH208
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.add(int(name))
    return children


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
