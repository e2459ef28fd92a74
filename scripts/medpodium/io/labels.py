"""From stored numbers to labels, or a message that says what the numbers are instead."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from medpodium.io.errors import InputError, some

LARGEST_LABEL = 65_535
BLOCK_VOXELS = 1 << 17  # few enough to stay in the processor's cache while they are checked
_ROUNDING = 0.05  # how far a stored label may lie from a whole number


class NotLabels(InputError):
    """Values that cannot be scored as labels. The message goes after the array's name."""


def array_to_labels(array: np.ndarray) -> np.ndarray:
    """An array's values as labels, in C order. One that is fit as it is, is not copied."""
    if array.dtype.kind not in "biuf":
        raise NotLabels(f"holds values of type {array.dtype}, not labels")
    array = np.ascontiguousarray(array)
    if array.dtype in (np.uint8, np.uint16):
        return array
    return to_labels(blocks_of(array), array.size).reshape(array.shape)


def blocks_of(array: np.ndarray) -> Iterator[np.ndarray]:
    """An array's values in flat blocks."""
    flat = array.reshape(-1)
    return (flat[start : start + BLOCK_VOXELS] for start in range(0, flat.size, BLOCK_VOXELS))


def to_labels(blocks: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Round `count` values, given in flat blocks, to a flat array of uint8 or else uint16."""
    labels: np.ndarray = np.empty(count, np.uint8)
    start = 0
    for block in blocks:
        part = slice(start, start + block.size)
        with np.errstate(invalid="ignore"):
            labels[part] = block
        if block.dtype != labels.dtype and (labels[part] != block).any():
            rounded = _round(block)
            if rounded.max() > np.iinfo(labels.dtype).max:
                labels = labels.astype(np.uint16)
            labels[part] = rounded
        start = part.stop
    return labels


def _round(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise NotLabels(f"holds {'NaN' if np.isnan(values).any() else 'infinity'}, not labels")
    values = values.astype(np.result_type(values, np.float32), copy=False)
    rounded = np.rint(values)
    errors = np.abs(values - rounded)
    if errors.max() > _ROUNDING:
        fraction = values[errors.argmax()]
        guess = "a probability map" if 0 < fraction < 1 else "an image, or interpolated labels"
        raise NotLabels(f"holds fractions such as {fraction:.3g}, not labels. Is it {guess}?")
    for extreme in (rounded.min(), rounded.max()):
        if not 0 <= float(extreme) <= LARGEST_LABEL:
            raise NotLabels(f"holds {extreme:.0f}, but labels run from 0 to {LARGEST_LABEL:,}")
    return rounded


def labels_in(voxels: np.ndarray) -> list[int]:
    """The labels that occur in an array of unsigned integers, in order, less the background."""
    seen = np.zeros(np.iinfo(voxels.dtype).max + 1, bool)
    for block in blocks_of(voxels):
        if not seen[1 : int(block.max()) + 1].all():
            # Masks are mostly long runs of one value, and only a run's first voxel need count.
            seen[block[0]] = seen[block[1:][block[1:] != block[:-1]]] = True
    return (np.flatnonzero(seen[1:]) + 1).tolist()


def strangers_in(voxels: np.ndarray, labels: Sequence[int]) -> list[int]:
    """The labels that occur and are not among `labels`."""
    known = set(labels)
    if known.issuperset(range(1, int(voxels.max()) + 1)):
        return []
    return [label for label in labels_in(voxels) if label not in known]


def require_known(voxels: np.ndarray, labels: Sequence[int] | None) -> None:
    """Refuse an array with a label that is not among `labels`, if those are given."""
    if labels is not None and (strangers := strangers_in(voxels, labels)):
        raise NotLabels(
            f"holds labels that the task does not have: {some(strangers, 5)} "
            f"(it has {some(sorted(labels), 10) or 'none'})"
        )


def resize_labels(labels: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Resize by the label under each new pixel's centre."""
    centres = (
        (2 * np.arange(n) + 1) * m // (2 * n) for m, n in zip(labels.shape, size, strict=True)
    )
    return labels[np.ix_(*centres)]
