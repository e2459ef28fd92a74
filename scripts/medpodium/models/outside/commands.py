"""Commands, which run once a case on a blind copy, and answer in a file."""

import re
import shutil
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from medpodium.config.command_line import fill_in
from medpodium.config.outside import Command
from medpodium.config.paths import require_path
from medpodium.config.tasks import Classification, Measurement, Segmentation
from medpodium.io.errors import FileError
from medpodium.io.grids import Grid, WrongGrid, align
from medpodium.io.images import picture_shape
from medpodium.io.masks import read_mask
from medpodium.io.tables import parse_numbers, read_table
from medpodium.io.volumes import is_volume, read_grid
from medpodium.models.outside.blind import blind_suffix, copy_blind
from medpodium.models.outside.images import for_class
from medpodium.models.outside.job import AGE, Answer, Case, Failure, Job, Mask, Overdue, View
from medpodium.models.outside.maps import as_planes, valid_segmentation
from medpodium.models.outside.process import Process
from medpodium.models.outside.rows import chance_columns, valid_row
from medpodium.models.outside.runners import Runner

_MOST_TABLE_BYTES = 1 << 20
_FETA_OUTPUTS = {
    "output_seg": "dseg.nii.gz",
    "output_biom": "biom.csv",
    "output_landm": "meas.nii.gz",
}


class Visit(NamedTuple):
    """One case's folder, with `input/` and `output/` in it."""

    folder: Path
    input: Path
    output: Path
    feta: dict[str, Path]  # FeTA's variables, where they apply
    place: View | Grid | None  # where a segmentation must lie


class CommandRunner(Runner[Visit]):
    def __init__(self, method: Command, job: Job, scratch: Path) -> None:
        super().__init__(job, scratch)
        require_path(Path(method.folder), folder=True)
        method.require_placeholders(job.is_feta, job.modality)
        self._method, self._bids = method, method.speaks_feta(job.is_feta, job.modality)

    def prepare(self, case: Case) -> Visit:
        folder = self.scratch / case.key
        for part in ("input", "output"):
            (folder / part).mkdir(parents=True)
            (folder / part).chmod(0o777)  # for a container's own user. The scratch folder is shut.
        segments = isinstance(self.job.task, Segmentation)
        stem = folder / "input" / f"case-{case.number:010}"
        if case.prepared:
            values, view = for_class(case, self.job.modality)
            np.save(stem.with_suffix(".npy"), values)
            output = folder / "output" / f"{stem.name}.{'npy' if segments else 'csv'}"
            return Visit(folder, stem.with_suffix(".npy"), output, {}, view)
        grid = _grid(case.image) if segments else None
        if self._bids:
            feta = _lay_out_as_feta(case, folder)
            output = feta["output_seg" if segments else "output_biom"]
            return Visit(folder, feta["t2w_image"], output, feta, grid)
        if case.channels:  # named as nnU-Net reads and writes them
            suffix = blind_suffix(case.image)
            copies = [Path(f"{stem}_{n:04}{suffix}") for n in range(len(case.channels))]
            for channel, copy in zip(case.channels, copies, strict=True):
                copy_blind(channel, copy)
            return Visit(folder, copies[0], folder / "output" / (stem.name + suffix), {}, grid)
        copy = stem.with_name(stem.name + blind_suffix(case.image))
        copy_blind(case.image, copy)
        suffix = ".csv" if not segments else ".nii.gz" if is_volume(copy) else ".png"
        return Visit(folder, copy, folder / "output" / (stem.name + suffix), {}, grid)

    def ask(self, question: Visit) -> tuple[Any, float]:
        method, feta = self._method, {name: str(path) for name, path in question.feta.items()}
        values = {"threads": str(method.threads)} | feta
        for name, path in (("input", question.input), ("output", question.output)):
            folder = question.folder / name
            values[name], values[f"{name}_folder"] = str(path), str(folder)
            values[f"{name}_name"] = str(path.relative_to(folder))
        variables = self.variables | feta | {"PYTHONDONTWRITEBYTECODE": "1"}
        start = time.perf_counter()
        command = ["bash", "-c", fill_in(method.line, values)]
        process = Process(command, Path(method.folder), variables, self.log)
        try:
            fault = process.finish(method.seconds_per_case)
            if fault:
                raise Failure(fault)
        except (TimeoutError, Failure) as error:
            shutil.rmtree(question.folder, ignore_errors=True)
            raise (
                error if isinstance(error, Failure) else Overdue(method.seconds_per_case)
            ) from None
        return None, time.perf_counter() - start

    def read(self, question: Visit, reply: Any) -> Answer:
        try:
            return self._read(question)
        except FileError as error:
            raise Failure(f"wrote a file that {error.cause}", "unreadable") from error
        except WrongGrid as error:
            raise Failure(f"wrote a mask that {error}", "wrong_grid") from error
        finally:
            shutil.rmtree(question.folder, ignore_errors=True)

    def _read(self, visit: Visit) -> Answer:
        task, path = self.job.task, visit.output
        if isinstance(task, Measurement) and visit.feta and not path.is_file():
            path = visit.feta["output_landm"]
        if not path.is_file():
            others = sorted(each.name for each in (visit.folder / "output").glob("*"))[:3]
            but = f", but {', '.join(others)}" if others else ""
            raise Failure(f"did not write {visit.output.name}{but}")
        if isinstance(task, Segmentation):
            if isinstance(visit.place, View):
                planes = as_planes(_load_array(path), visit.place.shape)
                return valid_segmentation(task, planes, visit.place)
            assert visit.place
            return Mask(align(read_mask(path, sorted(task.labels)), visit.place), visit.place)
        if not is_volume(path) and path.stat().st_size > _MOST_TABLE_BYTES:
            raise FileError(path, "is too large for a table of one row")
        if isinstance(task, Classification):
            return valid_row(task, _class_cells(path, task))
        from medpodium.io.biometry import read_lengths  # slow to import

        return valid_row(task, read_lengths(path, task.truth))


def _grid(image: Path) -> Grid:
    return read_grid(image) if is_volume(image) else Grid(picture_shape(image))


def _lay_out_as_feta(case: Case, folder: Path) -> dict[str, Path]:
    """A BIDS data set of one subject, whose row holds the age and nothing else."""
    subject = f"sub-{case.number:010}"
    stem = f"{subject}_rec-{reconstruction(case.image)}_T2w"
    paths = {
        "t2w_image": folder / "input" / subject / "anat" / f"{stem}.nii.gz",
        "participants": folder / "input" / "participants.tsv",
    }
    paths["t2w_image"].parent.mkdir(parents=True)
    copy_blind(case.image, paths["t2w_image"])
    rows = f"participant_id\tPathology\t{AGE}\n{subject}\tn/a\t{case.age or 'n/a'}\n"
    paths["participants"].write_text(rows, encoding="utf-8")
    return paths | {
        name: folder / "output" / f"{stem}_{end}" for name, end in _FETA_OUTPUTS.items()
    }


def reconstruction(image: Path) -> str:
    """The word after `rec-`, by which FeTA's containers may choose their model."""
    found = re.search(r"_rec-([A-Za-z0-9]+)_", image.name)
    return found[1] if found else "unknown"


def _class_cells(path: Path, task: Classification) -> dict[str, Any]:
    columns = chance_columns(task)
    table = read_table(path, [], ["label", *columns])
    if not {"label", *columns} & set(table):
        raise FileError(path, f"has no header that names 'label' or '{columns[0]}'")
    if len(table) != 1:
        raise FileError(path, f"has {len(table)} rows, where one is expected")
    cells: dict[str, Any] = table.iloc[0].to_dict()
    for name in set(columns) & set(table):
        number = parse_numbers(table[name], path).iloc[0]
        cells[name] = cells[name] if np.isnan(number) else number
    return cells


def _load_array(path: Path) -> np.ndarray:
    try:
        array = np.array(np.lib.format.open_memmap(path, "r"))  # believes no header's size
    except (ValueError, OSError) as error:
        raise FileError(path, "is no array of NumPy's, or is cut short") from error
    if array.dtype.kind not in "biuf":
        raise FileError(path, "holds no numbers")
    return array
