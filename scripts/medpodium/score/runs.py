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
        self._starts, self._lengths, labels = map(np.concatenate, zip(*parts, strict=True))
        self._order = np.argsort(labels, kind="stable")
        self._labels = labels[self._order]

    def of(self, labels: Sequence[int]) -> Runs:
        """The runs of the union of some labels."""
        chosen = np.concatenate([self._indices(label) for label in labels])
        if len(labels) == 1 or not len(chosen):
            return Runs(self._starts[chosen], self._lengths[chosen])
        chosen.sort()
        starts, lengths = self._starts[chosen], self._lengths[chosen]
        apart = starts % self._width == 0
        apart[0] = True
        apart[1:] |= starts[1:] != (starts + lengths)[:-1]
        firsts = np.flatnonzero(apart)
        return Runs(starts[firsts], np.add.reduceat(lengths, firsts, dtype=np.int32))

    def _indices(self, label: int) -> np.ndarray:
        if label > np.iinfo(self._labels.dtype).max:
            return self._order[:0]
        value = self._labels.dtype.type(label)
        first, last = (self._labels.searchsorted(value, side) for side in ("left", "right"))
        return self._order[first:last]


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
