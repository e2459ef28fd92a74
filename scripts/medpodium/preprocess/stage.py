"""Preparing a benchmark's images. Each input is kept under a digest, and made only once."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from medpodium.config.definition import Modality
from medpodium.data.table import channel_files
from medpodium.io.bundles import SUFFIX
from medpodium.io.digests import ABSENT, digest_of
from medpodium.io.errors import FileError, InputError
from medpodium.io.tables import write_table
from medpodium.io.threads import in_threads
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
    digests, files = images["image_digest"].tolist(), channel_files(images)
    options = [{}] * len(digests) if globes is None else _cropping(globes, digests)
    settings = digest_of(modality, input_size, code, *channels)
    names = [
        digest_of(digest, settings, *option.items()) + SUFFIX
        for digest, option in zip(digests, options, strict=True)
    ]
    folder = index.parent
    kept = _clear(folder, keep={index.name, *names})

    def prepare(row: int) -> dict[str, object]:
        target = folder / names[row]
        if names[row] in kept and (crop := load_crop(target)):
            return _describe(crop)
        source, *others = (data / name for name in files[row])
        recipe = partial(_recipe(modality, others, channels), size=input_size, **options[row])
        return _prepare(recipe, source, target)

    crops = pd.DataFrame(in_threads(prepare, range(len(names)), cores), digests)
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


def _clear(folder: Path, keep: set[str]) -> set[str]:
    """Delete the other files, and give the names of those that stay."""
    folder.mkdir(parents=True, exist_ok=True)
    present = {path.name for path in folder.glob("[!.]*")}
    for name in present - keep:
        (folder / name).unlink()
    return present & keep


def _prepare(recipe: Callable[[Path], Prepared], source: Path, target: Path) -> dict[str, object]:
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
