"""A method's process, under its keeper, with its output on its way to the log."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Thread

from medpodium.models.outside import keeper

_MOST_LOGGED_BYTES = 20_000_000
_TAIL_BYTES = 2000


class Log:
    """The job's log, which a method that prints without end cannot fill a disk with."""

    def __init__(self) -> None:
        self._room = _MOST_LOGGED_BYTES

    def write(self, output: bytes) -> None:
        if self._room > 0:
            self._room -= len(output)
            more = "" if self._room > 0 else "\nThe method's further output is left out.\n"
            print(output.decode(errors="replace"), end=more, flush=True)


class Process:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        log: Log,
        descriptors: Sequence[int] = (),
    ) -> None:
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper.__file__, str(theirs.fileno()), *command],
                cwd=folder,
                env={**variables, "PWD": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno(), *descriptors],
                start_new_session=True,  # so that what kills the job leaves the keeper to clear up
            )
        self._tail = b""
        self._pump = Thread(target=self._pass_on, args=[log], daemon=True)
        self._pump.start()

    def _pass_on(self, log: Log) -> None:
        assert self._keeper.stdout
        with self._keeper.stdout as output:
            while chunk := os.read(output.fileno(), 1 << 16):
                self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
                log.write(chunk)

    def finish(self, seconds: float) -> str:
        """Wait for its end, and say what went wrong, if anything. Past the time, TimeoutError."""
        self._lifeline.settimeout(seconds)
        try:
            code = int(self._lifeline.recv(16) or -signal.SIGKILL)
        finally:
            self.stop()
        if code < 0:
            hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
            return f"was ended by signal {-code} ({signal.strsignal(-code)}){hint}"
        last = self._tail.decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"exited with code {code}", *last]) if code else ""

    def stop(self) -> None:
        """Return once it and all its children are gone."""
        self._lifeline.close()
        self._keeper.wait()
        self._pump.join(timeout=2)
