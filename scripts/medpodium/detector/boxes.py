"""The user's table of boxes, and which of them the detector may learn from."""

from pathlib import Path

import pandas as pd

from medpodium.data.table import scored_cases
from medpodium.io.digests import ABSENT, digest_files
from medpodium.io.errors import FileError
from medpodium.io.matching import case_key
from medpodium.io.tables import one_row_each, read_table, require_numbers

EDGES = ["x0", "y0", "x1", "y1"]


def read_boxes(path: Path) -> pd.DataFrame:
    """By line: a `case`, or else an `image` with its digest; a `frame` or NaN; the edges or NaN."""
    table = read_table(path, EDGES, ["case", "image", "frame"])
    if "case" not in table and "image" not in table:
        raise FileError(path, "needs a column 'case', or 'image' for files beside the benchmark")
    if table.empty:
        raise FileError(path, "has no rows")
    for name in ("case", "image", "frame"):
        table[name] = table.get(name, "")
    boxes = pd.DataFrame({name: require_numbers(table[name], path) for name in ["frame", *EDGES]})
    boxes["case"] = table["case"]
    boxes["image"] = table["image"].str.replace("\\", "/").where(table["case"] == "", "")
    digests = digest_files(path.parent, sorted(set(boxes["image"]) - {""}))
    boxes["image_digest"] = boxes["image"].map(digests | {"": ABSENT})
    _check(boxes, path)
    key = (boxes["case"].map(case_key) + boxes["image"]).rename("key")
    frame = boxes["frame"].map(
        lambda number: f"frame {number:.0f}" if number >= 0 else "all frames"
    )
    unique = one_row_each(pd.concat([key, frame, boxes[EDGES]], axis=1), ["key", "frame"], path)
    return boxes.loc[unique.index]


def _check(boxes: pd.DataFrame, path: Path) -> None:
    edges, is_file = boxes[EDGES], boxes["image"] != ""
    faults = {
        "names no case and no image": (boxes["case"] == "") & ~is_file,
        "its image does not exist": is_file & (boxes["image_digest"] == ABSENT),
        "'frame' is a whole number, from 0": (boxes["frame"] < 0) | (boxes["frame"] % 1 > 0),
        "a box has four edges. Leave all blank where there is no eye": edges.count(axis=1) % 4 > 0,
        "boxes are in pixels, and not in shares of the frame": edges.max(axis=1) <= 1,
        "x1 and y1 are the right and bottom edges, and must exceed x0 and y0": (
            (boxes["x1"] <= boxes["x0"]) | (boxes["y1"] <= boxes["y0"])
        ),
    }
    for cause, rows in faults.items():
        if rows.any():
            raise FileError(path, f"line {rows.idxmax()}: {cause}")


def with_roles(boxes: pd.DataFrame, cases: pd.DataFrame, data: Path, beside: Path) -> pd.DataFrame:
    """Add each box's `file` and its `role`: `train`, or `scored` or `unknown_case` if it may not.

    `cases` is the whole case table. One detector crops for all tasks and folds, so no box is used
    whose case is scored in any of them, or shares a patient or a picture with one that is.
    """
    is_barred = cases["group"].isin(scored_cases(cases)["group"])
    known = cases[cases["image_digest"] != ABSENT].drop_duplicates("case").set_index("case")
    by_key = dict(zip(known.index.map(case_key), known.index, strict=True))
    names = [name if name in known.index else by_key.get(case_key(name)) for name in boxes["case"]]
    named = known.reindex(names)[["image", "image_digest"]].fillna("").set_axis(boxes.index)
    is_file = boxes["image"] != ""
    digests = boxes["image_digest"].where(is_file, named["image_digest"])
    role = pd.Series("train", boxes.index)
    role[digests.isin(cases["image_digest"][is_barred])] = "scored"
    role[digests == ABSENT] = "unknown_case"
    files = [
        beside / own if own else data / listed
        for own, listed in zip(boxes["image"], named["image"], strict=True)
    ]
    return boxes.assign(image_digest=digests, file=files, role=role)
