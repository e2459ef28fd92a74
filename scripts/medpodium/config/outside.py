"""Methods that bring their own code or model, which the pipeline runs."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt

from medpodium.config import command_line, paths
from medpodium.config.base import ONE_OR_MANY, require_choice
from medpodium.config.definition import Modality
from medpodium.config.method import Outsider, Setting
from medpodium.config.model_file import find_model_file, model_source, source_faults
from medpodium.config.tasks import AnyTask
from medpodium.config.wiring import OnnxFacts, Wiring, wire
from medpodium.io.errors import FileError

Input = Literal["raw", "preprocessed"]
Seconds = Annotated[float, Field(gt=0, le=1_000_000)]


class Runnable(Outsider):
    """A method that runs in a process of its own."""

    # Keys on which no answer that was given depends.
    BESIDE_ANSWERS: ClassVar = {"positive", "seconds_per_case", "seconds_to_load", "give_up_after"}

    input: Input | None = None
    """What it is given. By default `raw`; an ONNX model for clips or volumes must say."""
    seconds_per_case: Seconds = 600
    """The time limit for one case, after which that case has failed."""
    give_up_after: PositiveInt = 10
    """If it hangs or dies on so many cases before it has answered any, the rest are not tried."""
    threads: Annotated[PositiveInt, Field(le=1024)] = 1
    """CPU threads. Results may depend on this number, so `--cores` does not change it."""

    @property
    def needs_inputs(self) -> bool:
        return self.input == "preprocessed"

    def check(self, setting: Setting) -> None:
        try:
            self.require_sound(setting)
        except FileError as error:
            raise ValueError(str(error)) from error
        super().check(setting)
        if self.claims_every_fold(setting):
            raise ValueError(
                "one model answers for every fold, so it cannot be 'other_folds'. Run each fold's "
                "model yourself, and give their 'predictions'."
            )

    def claims_every_fold(self, setting: Setting) -> bool:
        """Whether one model is said to be out of fold for all cases, which none can be."""
        is_folded = setting.benchmark.evaluation == "cross_validation"
        return is_folded and self.trained_on == "other_folds"

    def faults(self, setting: Setting) -> list[str]:
        """What can be seen to be wrong without running it."""
        try:
            self.require_sound(setting)
            return self._doubts()
        except FileError as error:
            return [f"{error.path.name} {error.cause}"]
        except ValueError as error:
            return [str(error)]

    def require_sound(self, setting: Setting) -> None:
        """Raise ValueError or FileError for what would fail on any machine."""

    def _doubts(self) -> list[str]:
        """Faults that may be none where the job runs, with its own Python and programs."""
        return []


class Loaded(Runnable):
    """A model that is loaded once, and then given one case after another."""

    seconds_to_load: Seconds = 300
    """The time limit for loading the model, after which all cases have failed."""


class Onnx(OnnxFacts, Loaded):
    """A model in an ONNX file."""

    ANSWERS = "onnx"
    PATHS = {"onnx"}

    onnx: str
    """The file."""

    def wiring(self, modality: Modality, task: AnyTask, files: int = 1) -> Wiring:
        if self.input is None and modality in ("ultrasound", "volume"):
            cause = "does not say what it was trained on. State 'input': preprocessed or raw."
            raise FileError(self.onnx, cause)
        return wire(Path(self.onnx), self, modality, task, files)

    def require_sound(self, setting: Setting) -> None:
        paths.require_path(Path(self.onnx), folder=False)
        self.wiring(setting.benchmark.modality, setting.task, len(setting.benchmark.channels))


class PythonClass(Loaded):
    """A class in HRDC's `model.py` format."""

    ANSWERS = "python"
    PATHS = {"python", "environment"}

    python: str
    """The folder or zip that holds `model.py`."""
    environment: str | None = None
    """A conda environment's file. By default one with PyTorch, torchvision, timm and OpenCV."""

    def require_sound(self, setting: Setting) -> None:
        paths.require_path(model_source(Path(self.python))[0])
        self.require_apart(Path.cwd())
        self.require_apart(Path(setting.benchmark.cases or "."))
        find_model_file(Path(self.python))
        _require_environment(self.environment)

    def require_apart(self, place: Path) -> None:
        """The whole folder is copied for the model, so the truth must lie elsewhere."""
        if place.resolve().is_relative_to(Path(self.python).resolve()):
            cause = "holds the data or the results. Give the model a folder of its own."
            raise FileError(self.python, cause)

    def _doubts(self) -> list[str]:
        return source_faults(Path(self.python))


class Command(Runnable):
    """Any program."""

    ANSWERS = "command"
    PATHS = {"command", "folder", "files", "environment"}

    command: Annotated[str, Field(min_length=1)] | Annotated[list[str], Field(min_length=1)]
    """The command, which runs once a case: a line for bash, or a list of words."""
    folder: str = "."
    """Where it runs. By default, the folder of the config file."""
    files: Annotated[list[str], ONE_OR_MANY] = []
    """Files and folders that it reads and does not name. A change to them runs it again."""
    environment: str | None = None
    """A conda environment's file. By default it finds the programs that your shell does."""

    @property
    def line(self) -> str:
        return self.command if isinstance(self.command, str) else shlex.join(self.command)

    def speaks_feta(self, is_feta: bool, modality: Modality) -> bool:
        """Whether it is given BIDS names and FeTA's variables."""
        asks = any(name in self.line for name in command_line.FETA_VARIABLES)
        return (is_feta or asks) and modality == "volume" and not self.needs_inputs

    def require_sound(self, setting: Setting) -> None:
        paths.require_path(Path(self.folder), folder=True)
        for path in self.files:
            paths.require_path(Path(path))
        _require_environment(self.environment)
        self.require_placeholders(setting.benchmark.layout == "feta", setting.benchmark.modality)

    def require_placeholders(self, is_feta: bool, modality: Modality) -> None:
        feta = self.speaks_feta(is_feta, modality)
        used = command_line.placeholders_in(self.line)
        for name in used:
            if name in command_line.FETA_VARIABLES and not feta:
                raise ValueError(f"{{{name}}} is for raw volumes only")
            try:
                require_choice("placeholder", name, self._placeholders(feta))
            except ValueError as error:
                raise ValueError(f"{error} For the braces as such, write {{{{{name}}}}}.") from None
        if not feta and not {"output", "output_folder"} & set(used):
            raise ValueError("the command has no {output}, so it cannot know where to answer")

    @staticmethod
    def _placeholders(feta: bool) -> Iterator[str]:
        yield from command_line.PLACEHOLDERS
        yield from command_line.FETA_VARIABLES if feta else ()

    def _doubts(self) -> list[str]:
        program = command_line.program_of(self.line)
        if program and "/" in program:
            path = Path(self.folder, program)
            paths.require_path(path, folder=False)
            if not os.access(path, os.X_OK):
                return [f"'{program}' is not executable. Run chmod +x on it."]
        elif program and not self.environment and not shutil.which(program):
            here = f" Write ./{program}." if Path(self.folder, program).is_file() else ""
            return [f"the program '{program}' is not found.{here}"]
        return []


def _require_environment(path: str | None) -> None:
    if path is not None:
        if not path.endswith((".yaml", ".yml")):
            raise FileError(path, "should be a conda environment's file, ending in .yaml or .yml")
        paths.require_path(Path(path), folder=False)
