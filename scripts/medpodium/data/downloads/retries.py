"""Trying a transfer again, and saying why it failed without giving a token away."""

import errno
import os
import re
import sys
import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, InvalidURL
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError

from medpodium.io.errors import InputError

Result = TypeVar("Result")
WAITS = (2, 5, 15, 30, 60)  # in seconds. They start over whenever an attempt gets further.
_LONGEST_WAIT = 300
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_SECRETS = ("SYNAPSE_AUTH_TOKEN", "KAGGLE_API_TOKEN", "KAGGLE_KEY")


def retried(attempt: Callable[[], Result], source: str, folder: Path, account: str) -> Result:
    """Call `attempt`, which downloads into `folder`. `account` says how to get access."""
    failures, furthest = 0, _size(folder)
    while True:
        try:
            return attempt()
        except InputError:
            raise
        except Exception as error:  # each client has its own, and a traceback may show a token
            fault = error
        status, pause = _answer(fault)
        cause = f"the server answered {status}" if status else _without_secrets(fault)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise InputError(f"{source} refused access ({status}). {account}")
        if not _may_pass(fault, status):
            raise InputError(f"{source} cannot be downloaded: {cause}.")
        if (size := _size(folder)) > furthest:
            failures, furthest = 0, size
        if failures == len(WAITS):
            raise InputError(
                f"{source} could not be downloaded in {failures + 1} attempts: {cause}. "
                "Run again later: what has arrived is kept."
            )
        pause = min(max(pause, WAITS[failures]), _LONGEST_WAIT)
        print(f"{source}: {cause}. Trying again in {pause} s.", file=sys.stderr, flush=True)
        time.sleep(pause)
        failures += 1


def _answer(fault: Exception) -> tuple[int | None, int]:
    """The HTTP status behind a fault, if any, and the seconds that the server asks us to wait."""
    if isinstance(fault, HTTPError):
        status, headers = fault.code, fault.headers
    elif (response := getattr(fault, "response", None)) is not None:
        status, headers = response.status_code, response.headers
    else:
        return None, 0
    pause = headers.get("Retry-After", "")
    return status, int(pause) if pause.isdecimal() else 0


def _may_pass(fault: Exception, status: int | None) -> bool:
    if status:
        return status in _PASSING or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    if isinstance(fault, ValueError | InvalidURL):  # a malformed address or header
        return False
    if isinstance(fault, OSError):
        return fault.errno not in _DISK_FAULTS
    return isinstance(fault, HTTPException) or type(fault).__module__ == "httpx"


def _without_secrets(fault: Exception) -> str:
    """The fault in a line, less tokens and the queries that sign addresses."""
    text = str(fault) or type(fault).__name__
    for secret in filter(None, (os.environ.get(name, "").strip() for name in _SECRETS)):
        text = text.replace(secret, "…")
    return re.sub(r"(Bearer |Basic ).*|\?\S+", "…", " ".join(text.split())).rstrip(".")


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
