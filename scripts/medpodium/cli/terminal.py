"""What all sub-commands do in the same way: errors, a check of --out, and progress."""

import gc
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import typer

from medpodium.io.errors import FileError, InputError

MOST_DEFAULT_CORES = 8
_REDRAW_SECONDS = 0.1


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what is the user's to mend into one message and exit code 1, with no traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        typer.secho(f"Error: {message}", fg="red", err=True)
        raise typer.Exit(1) from error


@contextmanager
def quick_imports() -> Iterator[None]:
    """Or else a tenth of the start goes on sweeping the libraries for garbage, again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def default_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MOST_DEFAULT_CORES)


def require_writable(folder: Path) -> None:
    """Fail before the work rather than after it, and leave nothing behind."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise FileError(folder, f"cannot be written to: {error.strerror}") from error


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's standard error. Gives a function of the number done and the total."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    # No thread of its own redraws it: workers may be forked meanwhile.
    bar = progress.Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    task, due = bar.add_task(title, total=None), 0.0

    def show(done: int, total: int) -> None:
        nonlocal due
        if monotonic() >= due or done == total:
            bar.update(task, completed=done, total=total, refresh=True)
            due = monotonic() + _REDRAW_SECONDS

    with bar:
        yield show
