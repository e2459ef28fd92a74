"""Preparing a benchmark's images. Each input is kept under a digest, and made only once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from zipfile import is_zipfile

import pandas as pd

from medpodium.config.definition import Modality
from medpodium.data.table import channel_files
from medpodium.io.digests import ABSENT, digest_of
from medpodium.io.errors import FileError, InputError
from medpodium.io.tables import write_table
from medpodium.preprocess.clips import prepare_clip
from medpodium.preprocess.pictures import prepare_fundus, prepare_greys, prepare_photo, prepare_xray
from medpodium.preprocess.prepared import Crop, Prepared, load_crop
from medpodium.preprocess.scans import prepare_volume

_RECIPES: dict[Modality, Callable[..., Prepared]] = {
    "photo": prepare_photo,
    "xray": prepare_xray,
    "fundus": prepare_fundus,
    "ultrasound": prepare_clip,
}


def prepare_cases(
    cases: pd.DataFrame,
    data: Path,
    index: Path,
    modality: Modality,
    input_size: Sequence[int],
    code: str,
    cores: int,
    globes: pd.DataFrame | None = None,
    channels: Sequence[str] = (),
) -> pd.DataFrame:
    """Fill the folder of `index` with inputs, list them there, and give `preprocessing.csv`.

    `globes` holds the detector's box for each `image_digest`, where the clips are raw.
    `channels` names an image's files, where the data does.
    """
    if (cases["image_digest"] == ABSENT).all():
        example = cases["image"].max()
        cause = f"{data / example} does not exist" if example else "no case names an image"
        raise InputError(f"There are labels but no images, so no network can be trained: {cause}.")
    cases = cases[cases["image_digest"] != ABSENT].drop_duplicates(["case", "image_digest"])
    images = cases.drop_duplicates("image_digest")
    digests = list(images["image_digest"])
    options = [{}] * len(digests) if globes is None else _cropping(globes, digests)
    names = [
        f"{digest_of(digest, modality, input_size, code, *option.items(), *channels)}.npz"
        for digest, option in zip(digests, options, strict=True)
    ]
    others = ([data / name for name in files[1:]] for files in channel_files(images))
    recipes = (
        partial(_recipe(modality, further, channels), size=input_size, **option)
        for further, option in zip(others, options, strict=True)
    )
    _clear(index.parent, keep=set(names))
    with ThreadPoolExecutor(cores) as pool:
        sources = (data / image for image in images["image"])
        targets = (index.parent / name for name in names)
        crops = pd.DataFrame(pool.map(_prepare, recipes, sources, targets), digests)
    listing = pd.DataFrame({"image_digest": digests, "input": names}, digests)
    if len(channels) > 1:
        listing["channels"] = len(channels)
    write_table(listing[crops["status"] != "unreadable"], index)
    columns = ["x0", "y0", "x1", "y1", *(["z0", "z1"] if modality == "volume" else [])]
    crops = crops.reindex(columns=["status", *columns, "detail"])
    table = cases[["case", "image_digest"]].join(crops, on="image_digest")
    return (
        table.drop(columns="image_digest")
        .assign(image=cases["image"])
        .sort_values("case", kind="stable")
    )


def _recipe(
    modality: Modality, others: Sequence[Path], names: Sequence[str]
) -> Callable[..., Prepared]:
    if modality == "volume":
        return partial(prepare_volume, others=others, names=names)
    return partial(prepare_greys, others=others) if others else _RECIPES[modality]


def _cropping(globes: pd.DataFrame, digests: Sequence[str]) -> list[dict[str, object]]:
    """Each clip's box. One that has none is kept whole, and flagged."""
    rows = globes.set_index("image_digest").loc[list(digests), ["status", "x0", "y0", "x1", "y1"]]
    return [
        {"box": list(map(int, box))} if status == "ok" else {"found": False}
        for status, *box in rows.to_numpy()
    ]


def _clear(folder: Path, keep: set[str]) -> None:
    for path in folder.glob("*.npz"):
        if path.name not in keep:
            path.unlink()


def _prepare(recipe: Callable[[Path], Prepared], source: Path, target: Path) -> dict[str, object]:
    if is_zipfile(target):  # a machine that goes down may leave it short
        return _describe(load_crop(target))
    try:
        prepared = recipe(source)
    except FileError as error:
        print(error)
        return {"status": "unreadable", "detail": error.cause}
    prepared.save(target)
    return _describe(prepared.crop)


def _describe(crop: Crop) -> dict[str, object]:
    row: dict[str, object] = {"status": "ok" if crop.found else "not_found"}
    for axis, start, stop in zip("xyz", crop.start[::-1], crop.stop[::-1], strict=False):
        row |= {f"{axis}0": start, f"{axis}1": stop}
    return row
