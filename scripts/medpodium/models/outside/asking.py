"""Putting cases to a method, one at a time, while the next is read and the last is saved."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from medpodium.config.command_line import is_plain
from medpodium.config.metrics import LONGEST_CAUSE
from medpodium.config.outside import Command, Onnx, PythonClass
from medpodium.config.tasks import AnyTask, Segmentation
from medpodium.io.errors import FileError, InputError
from medpodium.models.answers import Files, mask_files, segmentation_files
from medpodium.models.kept import KeptAnswers, Record
from medpodium.models.outside.commands import CommandRunner
from medpodium.models.outside.job import (
    Answer,
    CannotStart,
    Case,
    Died,
    Failure,
    Job,
    Maps,
    Mask,
    Overdue,
)
from medpodium.models.outside.runners import ClassRunner, OnnxRunner, Runner

OutsideMethod = Onnx | PythonClass | Command
Outcome = Record | Failure
_AHEAD = 2  # cases that wait on either side of the method. A raw clip may take a gigabyte.
_LEAST_ROOM = 200_000_000  # bytes


def ask_all(
    method: OutsideMethod,
    job: Job,
    cases: Sequence[Case],
    kept: KeptAnswers,
    warn: Callable[[str], None],
    proven: bool,
) -> dict[str, Outcome]:
    """Each case's outcome, by its key. A method is `proven` if it has answered a case before."""
    # Paths in a folder with a plain name stay text, wherever a command puts them.
    parent = next(filter(is_plain, [str(Path(gettempdir()).resolve()), "/tmp"]))
    with TemporaryDirectory(prefix="medpodium-", dir=parent, ignore_cleanup_errors=True) as scratch:
        outcomes: dict[str, Outcome] = {}
        try:
            with closing(_runner(method, job, Path(scratch))) as runner:
                watch = _Watch(method, len(cases), warn, proven)
                for case, outcome in _outcomes(runner, cases, kept, watch):
                    outcomes[case.key] = outcome
            rest = watch.verdict
        except CannotStart as failure:
            rest = failure
    if len(outcomes) < len(cases) or any(isinstance(each, Failure) for each in outcomes.values()):
        _require_room(parent)
    places = [Path(scratch, "model"), Path(scratch), job.data, _own_folder(method), Path.cwd()]
    return {case.key: _tidy(outcomes.get(case.key) or rest, places) for case in cases}


def _require_room(folder: str) -> None:
    """Where there was no room to answer, a failure may not be the method's."""
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        cause = (
            f"No space left on device: {folder}, where methods run. TMPDIR names another folder."
        )
        raise InputError(cause)


def _runner(method: OutsideMethod, job: Job, scratch: Path) -> Runner:
    try:
        if isinstance(method, Command):
            return CommandRunner(method, job, scratch)
        if isinstance(method, Onnx):
            return OnnxRunner(method, job, scratch)
        return ClassRunner(method, job, scratch)
    except FileError as error:
        raise CannotStart(f"cannot be run: {error.path.name} {error.cause}") from error
    except ValueError as error:
        raise CannotStart(f"cannot be run: {error}") from error


class _Watch:
    """Keeps a method that never answers from costing days."""

    def __init__(
        self, method: OutsideMethod, count: int, warn: Callable[[str], None], proven: bool
    ) -> None:
        self._method, self._left, self._warn, self._proven = method, count, warn, proven
        self._losses, self._warned = 0, False
        self.verdict = Failure("was not tried")
        self.gave_up = False

    def see(self, failure: Failure | None) -> None:
        self._left -= 1
        self._proven |= failure is None
        self._losses += isinstance(failure, Died)
        if isinstance(failure, CannotStart):
            self.verdict, self.gave_up = failure, True
        elif failure and not self._proven and self._losses >= self._method.give_up_after:
            cause = f"was not tried, after {self._losses} cases ('give_up_after') on which it"
            self.verdict, self.gave_up = Failure(f"{cause} hung or died"), True
        elif isinstance(failure, Overdue) and self._left and not self._warned:
            self._warned = True
            self._warn(self._warning())

    def _warning(self) -> str:
        seconds, most = self._method.seconds_per_case, self._method.give_up_after
        minutes = self._left * seconds / 60
        worst = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes:.1f} minutes"
        unless = (
            "" if self._proven else f", but it is given up if it answers none of its first {most}"
        )
        return (
            f"ran out of its {seconds:g} s on a case. The {self._left:,} cases left could take "
            f"{worst}{unless}. To spend less, press Ctrl-C and lower 'seconds_per_case'. Answers "
            "so far are kept."
        )


def _outcomes(
    runner: Runner, cases: Sequence[Case], kept: KeptAnswers, watch: _Watch
) -> Iterator[tuple[Case, Outcome]]:
    def finish(case: Case, question: Any, reply: Any, seconds: float) -> Outcome:
        try:
            answer = runner.read(question, reply)
        except Failure as failure:
            return failure
        except Exception as error:  # no reply, however odd, may stop the other cases
            return Failure(f"gave an answer that cannot be read: {error!r}", "unreadable")
        record = Record(seconds, answer if isinstance(answer, dict) else {})
        return kept.keep(case.key, record, _files(answer, case, runner.job.task))

    with ThreadPoolExecutor(1) as before, ThreadPoolExecutor(1) as after:
        coming = (before.submit(_prepared, runner, case) for case in cases)
        questions = deque(islice(coming, _AHEAD))
        finishing: deque[tuple[Case, Future[Outcome]]] = deque()
        for case in cases:
            try:
                question = questions.popleft().result()
                questions.extend(islice(coming, 1))
                if isinstance(question, Failure):
                    raise question
                finishing.append(
                    (case, after.submit(finish, case, question, *runner.ask(question)))
                )
                watch.see(None)
            except Failure as failure:
                watch.see(failure)
                yield case, failure
            while len(finishing) > _AHEAD:
                done, future = finishing.popleft()
                yield done, future.result()
            if watch.gave_up:
                break
        yield from ((done, future.result()) for done, future in finishing)


def _files(answer: Answer, case: Case, task: AnyTask) -> Files:
    if isinstance(answer, Maps) and isinstance(task, Segmentation):
        return segmentation_files(case.image, *answer, sorted(task.labels))
    return mask_files(*answer) if isinstance(answer, Mask) else {}


def _prepared(runner: Runner, case: Case) -> Any:
    try:
        return runner.prepare(case)
    except FileError as error:
        return Failure(f"was not tried, since the image {error.cause}")


def _own_folder(method: OutsideMethod) -> Path:
    if isinstance(method, Command):
        return Path(method.folder)
    return Path(method.onnx if isinstance(method, Onnx) else method.python).parent


def _tidy(outcome: Outcome, places: Sequence[Path]) -> Outcome:
    """A cause in one line, the same in every run, and without the folders of this machine."""
    if not isinstance(outcome, Failure):
        return outcome
    cause = outcome.cause
    for place in sorted(map(str, places), key=len, reverse=True):
        cause = cause.replace(f"{place}/", "")
    cause = " ".join("".join(c if c.isprintable() else " " for c in cause).split())
    return Failure(cause[:LONGEST_CAUSE], outcome.status)
