"""Python classes and ONNX models, which a worker loads once and then runs on arrays."""

import shutil
import socket
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from medpodium.config.model_file import find_model_file, model_source, program_files
from medpodium.config.outside import Loaded, Onnx, PythonClass
from medpodium.config.tasks import Classification, Segmentation
from medpodium.data.private import DATA, TEST
from medpodium.io.archives import unpack
from medpodium.io.errors import FileError
from medpodium.models.outside import images, worker
from medpodium.models.outside.job import (
    Answer,
    CannotStart,
    Case,
    Died,
    Failure,
    Job,
    Overdue,
    View,
)
from medpodium.models.outside.maps import as_planes, valid_segmentation
from medpodium.models.outside.process import Log, Process
from medpodium.models.outside.rows import valid_row

Question = TypeVar("Question")
_MOST_UNPACKED_BYTES = 100 * 10**9
_SECONDS_TO_DIE = 5
# Or else glibc hands a network's memory back after each case, and takes it anew for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}


class Runner(ABC, Generic[Question]):
    """Making one raises FileError or ValueError if the method can answer no case.

    While one case is asked, the next is prepared and the last is read, each in its own thread.
    """

    def __init__(self, job: Job, scratch: Path) -> None:
        self.job, self.scratch, self.log = job, scratch, Log()
        (scratch / "tmp").mkdir()
        folders = dict.fromkeys(["TMPDIR", "TMP", "TEMP", "TEMPDIR"], str(scratch / "tmp"))
        self.variables = job.variables | folders

    @abstractmethod
    def prepare(self, case: Case) -> Question: ...

    @abstractmethod
    def ask(self, question: Question) -> tuple[Any, float]:
        """The method's reply, and how many seconds it took."""

    @abstractmethod
    def read(self, question: Question, reply: Any) -> Answer: ...

    def close(self) -> None:
        """Leave no process behind."""


class Shown(NamedTuple):
    case: Case
    array: np.ndarray
    view: View


class _WorkerRunner(Runner[Shown]):
    def __init__(
        self, method: Loaded, job: Job, scratch: Path, python: str, home: Path, model: dict
    ) -> None:
        super().__init__(job, scratch)
        self.variables = _KEEP_MEMORY | self.variables
        self._method, self._home, self._model = method, home, model
        self._command = [python, str(shutil.copyfile(worker.__file__, scratch / "worker.py"))]
        self._process: Process | None = None

    def ask(self, question: Shown) -> tuple[Any, float]:
        if not self._process:
            self._start()
        case, seconds = question.case, self._method.seconds_per_case
        facts = {"spacing_mm": images.spacing_mm(question.view), "age": _number(case.age)}
        try:
            request = {"seed": case.number, "facts": facts}
            header, array = self._exchange(request, question.array, seconds)
        except TimeoutError:
            raise Overdue(seconds) from None
        if "error" in header:
            raise Failure(f"raised {header['error']}")
        if array is None and header["value"] is None:
            raise Failure("returned None")
        return header["value"] if array is None else array, header["seconds"]

    def _start(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            command = [*self._command, str(theirs.fileno())]
            self._process = Process(
                command, self._home, self.variables, self.log, [theirs.fileno()]
            )
        seconds = self._method.seconds_to_load
        try:
            header, _ = self._exchange(self._model, None, seconds)
        except TimeoutError:
            cause = f"did not load within {seconds:g} s, the limit 'seconds_to_load'"
            raise CannotStart(cause) from None
        except Died as death:
            raise CannotStart(f"did not load: it {death.cause}") from None
        if "error" in header:
            raise CannotStart(f"did not load: {header['error']}")

    def _exchange(
        self, request: dict, array: np.ndarray | None, seconds: float
    ) -> tuple[dict, np.ndarray | None]:
        assert self._process
        try:
            try:
                self._line.settimeout(seconds)
                worker.send(self._line, request, array)
                header, reply = worker.receive(self._line, time.monotonic() + seconds)
                if header.get("seed") != request.get("seed"):
                    raise ValueError("it is for another case")
                return header, reply
            except (EOFError, ConnectionError):
                raise Died(self._process.finish(_SECONDS_TO_DIE) or "exited") from None
            except (ValueError, TypeError, AttributeError, KeyError, MemoryError) as error:
                raise Died("sent a reply that cannot be read", "unreadable") from error
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._process:
            self._process.stop()
            self._line.close()
            self._process = None


class ClassRunner(_WorkerRunner):
    def __init__(self, method: PythonClass, job: Job, scratch: Path) -> None:
        for place in ("", DATA, TEST):  # beside a private test set, the data lies behind two links
            method.require_apart(job.data / place)
        source, copy = Path(method.python), scratch / "model"
        home = (copy / find_model_file(source)).parent
        _copy_model(model_source(source)[0], copy)
        super().__init__(method, job, scratch, "python", home, {"folder": str(home)})

    def prepare(self, case: Case) -> Shown:
        return Shown(case, *images.for_class(case, self.job.modality))

    def read(self, question: Shown, reply: Any) -> Answer:
        task, view = self.job.task, question.view
        if isinstance(task, Segmentation):
            return valid_segmentation(task, as_planes(reply, view.shape), view)
        return valid_row(task, reply)


def _copy_model(source: Path, copy: Path) -> None:
    """A model may write beside itself, and its own folder may lie beside the truth."""
    if not source.is_dir():
        return unpack(source, copy, _MOST_UNPACKED_BYTES)
    for name in program_files(source):
        if (source / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copy(source / name, copy / name)
            except PermissionError as error:
                raise FileError(source / name, "cannot be read") from error
    return None


class OnnxRunner(_WorkerRunner):
    def __init__(self, method: Onnx, job: Job, scratch: Path) -> None:
        self._wiring = wiring = method.wiring(job.modality, job.task, job.files)
        print(wiring)
        model = {"onnx": method.onnx, "threads": method.threads}
        names = {"input_name": wiring.input_name, "output_name": wiring.output_name}
        super().__init__(method, job, scratch, sys.executable, scratch, model | names)

    def prepare(self, case: Case) -> Shown:
        return Shown(case, *images.for_onnx(case, self.job.modality, self._wiring))

    def read(self, question: Shown, reply: Any) -> Answer:
        task, view, output = self.job.task, question.view, self._wiring.output
        if isinstance(task, Segmentation):
            planes = as_planes(reply, view.shape, self._wiring.channels_last)
            return valid_segmentation(
                task, _activated(planes) if output == "logits" else planes, view
            )
        if isinstance(task, Classification) and output == "labels":
            if reply.size != 1 or reply.item() not in range(len(task.classes)):
                raise Failure(f"gave {reply.ravel()[:9].tolist()}, which is no class", "unreadable")
            return {"label": int(reply.item())}
        if output == "logits":
            reply = _activated(reply.astype(float).reshape(-1))
        return valid_row(task, reply)


def _activated(logits: np.ndarray) -> np.ndarray:
    """The sigmoid of one channel, or the softmax of several."""
    logits = logits.astype(np.result_type(logits, np.float32), copy=False)
    with np.errstate(all="ignore"):  # NaN stays NaN, and fails the case
        if len(logits) == 1:
            return 1 / (1 + np.exp(-logits))
        powers = np.exp(logits - logits.max(0))
        return powers / powers.sum(0)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
