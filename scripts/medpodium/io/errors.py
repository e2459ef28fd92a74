"""The one kind of error that is the user's to mend."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """Bad input. The message is complete, and is shown without a traceback."""


class FileError(InputError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = Path(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def is_disk_full(error: BaseException) -> bool:
    """Such an error is no fault of the file or the method at hand, and must never pass for one."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, if any."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    choices = list(choices)
    match = nearest(word, choices)
    return f"Did you mean '{match}'?" if match else f"Choose from: {', '.join(choices)}."


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few names for a message, and how many more there are."""
    names = list(names)
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
