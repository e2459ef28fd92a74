"""The part of a source image that a model sees, and the way there and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Window:
    """A box in a source array, whose axes are the array's. Beyond the array's edges lie zeros."""

    source_shape: Sequence[int]
    start: Sequence[int]
    stop: Sequence[int]
    extent: float  # of the longest side, in mm or else pixels
    axes: Sequence[int] = ()  # the source axis behind each axis of the input, if they differ
    flipped: Sequence[int] = ()  # the input's axes that run the other way

    @classmethod
    def whole(cls, shape: Sequence[int]) -> "Window":
        return cls(shape, [0] * len(shape), shape, max(shape))

    @classmethod
    def square_around(
        cls,
        shape: Sequence[int],
        start: Sequence[int],
        stop: Sequence[int],
        steps: Sequence[float],
        axes: Sequence[int] = (),
        flipped: Sequence[int] = (),
    ) -> "Window":
        """The smallest window round a box whose sides are equally long at this spacing."""
        sizes = np.subtract(stop, start)
        extent = float((sizes * steps).max())
        sides = np.maximum(np.rint(extent / np.array(steps)).astype(int), sizes)
        # An odd pixel of padding goes last, as the model sees it.
        backwards = np.isin(range(len(shape)), [axes[axis] for axis in flipped])
        first = start - (sides - sizes + backwards) // 2
        return cls(shape, first.tolist(), (first + sides).tolist(), extent, axes, flipped)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(stop - start for start, stop in zip(self.start, self.stop, strict=True))

    def _overlap(self) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """Where window and source meet: in the source, and in the window."""
        low, high = np.maximum(self.start, 0), np.minimum(self.stop, self.source_shape)
        return tuple(map(slice, low, high)), tuple(map(slice, low - self.start, high - self.start))

    def cut(self, source: np.ndarray) -> np.ndarray:
        """The window's content, turned as the model sees it. A colour axis stays last."""
        inside, placed = self._overlap()
        content = np.zeros(self.shape + source.shape[len(self.shape) :], source.dtype)
        content[placed] = source[inside]
        return np.flip(content.transpose(self.axes), tuple(self.flipped)) if self.axes else content

    def spread(self, values: np.ndarray, outside: float = 0) -> np.ndarray:
        """One of a model's maps on the source's grid, with `outside` where it saw nothing."""
        spread = np.full(self.source_shape, outside, np.float32)
        for place, (plane,) in self._planes(values[None]):
            spread[place] = plane
        return spread

    def highest(self, values: np.ndarray) -> float:
        """The maximum of `spread`, for values of 0 or more."""
        return max(float(plane.max(initial=0)) for _, (plane,) in self._planes(values[None]))

    def paste(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A model's score maps, one for each label, as the winning label on the source's grid."""
        pasted = np.zeros(self.source_shape, labels.dtype)
        for place, planes in self._planes(scores):
            best, winners = next(planes).copy(), pasted[place]
            winners[:] = labels[0]
            for label, plane in zip(labels[1:], planes, strict=True):
                np.copyto(winners, label, where=plane > best)
                np.maximum(best, plane, out=best)
        return pasted

    def _planes(self, maps: np.ndarray) -> Iterator[tuple[tuple, Iterator[np.ndarray]]]:
        """Each plane of the source that the window meets, and a model's maps in its pixels.

        A plane stays in the processor's cache, which a whole map would not.
        """
        (inside, placed), shape = self._overlap(), self.shape

        def enlarged(planes: np.ndarray) -> Iterator[np.ndarray]:
            return (resize(plane, shape[-2:])[placed[-2:]] for plane in planes)

        if self.axes:
            maps = np.flip(maps, tuple(axis + 1 for axis in self.flipped))
            maps = np.ascontiguousarray(maps.transpose(0, *np.argsort(self.axes) + 1))
        if len(shape) == 2:
            yield inside, enlarged(maps)
            return
        shares = resize(np.eye(maps.shape[1], dtype=np.float32), shape[:1])[placed[0]]
        for depth, own in enumerate(shares, inside[0].start):
            first, *others = (own[near] * maps[:, near] for near in np.flatnonzero(own))
            yield (depth, *inside[1:]), enlarged(sum(others, first))


def resize(array: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Resize the leading axes: by area where they shrink, linearly where they grow."""
    if len(size) == 2 and (array.shape[0] >= size[0]) == (array.shape[1] >= size[1]):
        return cv2.resize(array, size[::-1], interpolation=_interpolation(array.shape[0], size[0]))
    for axis, length in enumerate(size):
        if array.shape[axis] != length:
            rows = np.moveaxis(array, axis, 0)
            flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
            how = _interpolation(len(rows), length)
            resized = cv2.resize(flat, (flat.shape[1], length), interpolation=how)
            array = np.moveaxis(resized.reshape(length, *rows.shape[1:]), 0, axis)
    return array


def _interpolation(before: int, after: int) -> int:
    return cv2.INTER_AREA if before >= after else cv2.INTER_LINEAR
