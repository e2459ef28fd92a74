"""The search for near-duplicates. It knows images by their digests, and nothing of labels."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.audit.candidates import find_candidates, mirrored, signatures
from medpodium.audit.likeness import coarse_texture, has_detail, likeness
from medpodium.audit.sketches import KINDS, Kind
from medpodium.config.definition import Modality
from medpodium.io.digests import ABSENT, UNREADABLE, digest_of
from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file

_LEAST_COSINE = 0.5  # of two signatures, for a closer look
_BATCH_PIXELS = 1 << 17


@dataclass(frozen=True)
class _Shelf:
    """Sketches on disk, one file an image, so that they outlast a run and take up no memory."""

    kind: Kind
    folder: Path
    names: list[str]

    def clear_others(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in {path.name for path in self.folder.iterdir()} - set(self.names):
            (self.folder / name).unlink()

    def load(self, number: int) -> np.ndarray:
        stored = (self.folder / self.names[number]).read_bytes()
        return np.frombuffer(stored, np.uint8).reshape(self.kind.shape)

    def load_or_make(self, number: int, image: Path) -> np.ndarray:
        try:
            return self.load(number)
        except (FileNotFoundError, ValueError):  # a crash can leave a file short
            sketch = self.kind.sketch(image)
        with whole_file(self.folder / self.names[number]) as draft:
            draft.write_bytes(sketch.tobytes())
        return sketch

    def batches(self, items: np.ndarray) -> Iterator[np.ndarray]:
        size = max(_BATCH_PIXELS // math.prod(self.kind.shape), 1)
        return (items[start : start + size] for start in range(0, len(items), size))


def search_images(
    inventory: pd.DataFrame, data: Path, sketches: Path, modality: Modality, code: str, cores: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs of copies, and the images that could not be compared, each with its `fault`.

    The folder `sketches` is the search's own, and holds what `code` made of each image.
    """
    images = inventory[~inventory["image_digest"].isin([ABSENT, UNREADABLE])]
    images = images.sort_values(["image_digest", "image"]).drop_duplicates("image_digest")
    digests, kind = images["image_digest"].to_numpy(), KINDS[modality]
    shelf = _Shelf(kind, sketches, [digest_of(digest, modality, code) for digest in digests])
    shelf.clear_others()
    look = partial(_look_at, shelf, data, list(images["image"]))
    with ThreadPoolExecutor(cores) as pool:
        looks = list(pool.map(look, shelf.batches(np.arange(len(images)))))
        faults = {number: fault for _, found in looks for number, fault in found.items()}
        numbers = np.setdiff1d(np.arange(len(images)), np.array(list(faults), int))
        signed = np.concatenate([signed for signed, _ in looks] or [np.empty((0, 1, 1))])
        pairs = find_candidates(signed, _LEAST_COSINE, pool)
        pairs[:, :2] = numbers[pairs[:, :2]]
        alike = np.concatenate([[], *pool.map(partial(_compare, shelf), shelf.batches(pairs))])
    print(f"{len(images):,} images; {len(pairs):,} pairs were looked at closely.")
    copies = pd.DataFrame(digests[pairs[:, :2]], columns=["image_digest", "other_digest"])
    skipped = pd.DataFrame(
        [(digests[number], *fault) for number, fault in sorted(faults.items())],
        columns=["image_digest", "fault", "cause"],
    )
    return copies.assign(likeness=alike.round(3))[alike >= kind.cut], skipped


def _look_at(
    shelf: _Shelf, data: Path, images: list[str], numbers: np.ndarray
) -> tuple[np.ndarray, dict[int, tuple[str, str]]]:
    """The signatures of those images that can be compared, and the faults of the others."""
    batch, faults = np.zeros((len(numbers), *shelf.kind.shape), np.uint8), {}
    for place, number in enumerate(numbers):
        try:
            batch[place] = shelf.load_or_make(number, data / images[number])
        except FileError as error:
            faults[number] = ("unreadable_image", error.cause)
    textures = coarse_texture(batch, shelf.kind.noise)
    detailed = has_detail(batch, textures)
    for number, sketch in zip(numbers[~detailed], batch[~detailed], strict=True):
        faults.setdefault(number, ("plain_image" if sketch.any() else "blank_image", ""))
    return signatures(textures)[detailed], faults


def _compare(shelf: _Shelf, pairs: np.ndarray) -> np.ndarray:
    first = np.stack([shelf.load(number) for number in pairs[:, 0]])
    second = np.stack([mirrored(shelf.load(number), bits) for _, number, bits in pairs])
    return likeness(first, second, shelf.kind.noise, shelf.kind.cut)
