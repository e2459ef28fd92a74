"""Masks as runs of equal voxels along their rows.

A label map has few runs for its size. Once they are found, no later step visits a voxel, and a
label costs what its outline does, however many others there are.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_BLOCK_VOXELS = 1 << 19  # few enough to stay in the processor's cache


class Runs(NamedTuple):
    """Stretches of foreground in storage order, none across a row's end and no two touching."""

    starts: np.ndarray  # int32: the flat index of each first voxel
    lengths: np.ndarray  # int32


class LabelRuns:
    """The runs of every label of one map."""

    def __init__(self, voxels: np.ndarray) -> None:
        self._width = voxels.shape[-1]
        parts = []
        for offset, starts, lengths, (labels,) in joint_runs([voxels], self._width):
            kept = np.flatnonzero(labels != 0)
            kept_starts = (starts[kept] + offset).astype(np.int32)
            parts.append((kept_starts, lengths[kept].astype(np.int32), labels[kept]))
        starts, lengths, labels = map(np.concatenate, zip(*parts, strict=True))
        del parts
        order = np.argsort(labels, kind="stable")
        self._starts, self._lengths, self._labels = starts[order], lengths[order], labels[order]

    def of(self, labels: Sequence[int]) -> Runs:
        """The runs of the union of some labels."""
        each = [self._of_one(label) for label in labels]
        if len(each) == 1:
            return each[0]
        starts, lengths = map(np.concatenate, zip(*each, strict=True))
        order = np.argsort(starts, kind="stable")
        starts, lengths = starts[order], lengths[order]
        apart = (starts % self._width == 0) | (starts != np.roll(starts + lengths, 1))
        firsts = np.flatnonzero(apart)
        return Runs(starts[firsts], np.add.reduceat(lengths, firsts, dtype=np.int32))

    def _of_one(self, label: int) -> Runs:
        first = end = 0
        if label <= np.iinfo(self._labels.dtype).max:
            value = self._labels.dtype.type(label)  # of another type, it would convert them all
            first, end = self._labels.searchsorted(value), self._labels.searchsorted(value, "right")
        return Runs(self._starts[first:end], self._lengths[first:end])


def joint_runs(
    maps: Sequence[np.ndarray], width: int | None = None
) -> Iterator[tuple[int, np.ndarray, np.ndarray, list[np.ndarray]]]:
    """Cut maps of one shape wherever any of them changes, and after every `width` voxels.

    Yields, block by block: the block's flat index, the runs' starts within it, their lengths, and
    each map's value on each run.
    """
    flats = [voxels.reshape(-1) for voxels in maps]
    size = max(_BLOCK_VOXELS // width, 1) * width if width else _BLOCK_VOXELS
    for offset in range(0, flats[0].size, size):
        first, *others = blocks = [flat[offset : offset + size] for flat in flats]
        cuts = np.empty(first.size + 1, bool)
        np.not_equal(first[1:], first[:-1], out=cuts[1:-1])
        for block in others:
            cuts[1:-1] |= block[1:] != block[:-1]
        cuts[:: width or first.size] = True
        edges = cuts.nonzero()[0]
        starts = edges[:-1]
        yield offset, starts, edges[1:] - starts, [block[starts] for block in blocks]
