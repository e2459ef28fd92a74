"""FeTA: a BIDS folder of T2-weighted volumes and label maps, with a table of biometry."""

from pathlib import Path

import pandas as pd

from medpodium.config.tasks import AnyTask, Measurement
from medpodium.data import finding
from medpodium.data.table import COLUMNS
from medpodium.data.truth import measured_values, require_filled
from medpodium.io.folders import VOLUME_SUFFIXES, stem
from medpodium.io.tables import one_row_each, read_table

_BIOMETRY = "derivatives/biometry/biometry.tsv"
_ID = "participant_id"


def read(root: Path, name: str, task: AnyTask, split: str) -> pd.DataFrame:
    folder = finding.require(root, "participants.tsv", "sub-*/anat")
    people = _participants(folder / "participants.tsv")
    images, masks = (_volumes(root, folder, kind) for kind in ("T2w", "dseg"))

    def expected(case: str, kind: str) -> str:
        return str(folder.relative_to(root) / case / "anat" / f"{case}_rec-*_{kind}.nii.gz")

    if isinstance(task, Measurement):
        cases = _biometry(folder, task)
    else:
        names = sorted({*people["case"], *images, *masks})
        truth = [masks.get(case) or expected(case, "dseg") for case in names]
        cases = pd.DataFrame({"case": names, "truth": truth}, dtype=str)
    cases["image"] = [images.get(case) or expected(case, "T2w") for case in cases["case"]]
    return cases.merge(people, on="case", how="left")


def _volumes(root: Path, folder: Path, kind: str) -> dict[str, str]:
    return finding.one_each(
        root,
        (
            (subject.name, path)
            for subject in sorted(folder.glob("sub-*"))
            for path in finding.files_in(root, subject, VOLUME_SUFFIXES)
            if stem(path).endswith(f"_{kind}")
        ),
    )


def _participants(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame({"case": []}, dtype=str)
    table = read_table(path, [_ID], ["Pathology", "Gestational age"])
    require_filled(table[_ID], path)
    # BIDS's `group`, for one, is a cohort and no patient.
    names = {name: f"participant {name}" for name in COLUMNS} | {_ID: "case"}
    return one_row_each(table, [_ID], path).rename(columns=names)


def _biometry(folder: Path, task: Measurement) -> pd.DataFrame:
    path = folder / _BIOMETRY
    if not path.exists():
        raise finding.TaskAbsentError(folder, f"has no '{_BIOMETRY}', which biometry needs")
    table = read_table(path, [_ID, *task.truth], unnamed=_ID)
    cases = measured_values(table, task.truth, path)
    return one_row_each(cases.assign(case=require_filled(table[_ID], path)), ["case"], path)
