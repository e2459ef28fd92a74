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
        spread[self._overlap()[0]] = self._turned_back(values)
        return spread

    def paste(self, scores: np.ndarray) -> np.ndarray:
        """A model's score maps, one for each class, as the winning class on the source's grid."""
        classes = np.zeros(self.source_shape, np.min_scalar_type(len(scores)))
        classes[self._overlap()[0]] = winners(map(self._turned_back, scores))
        return classes

    def _turned_back(self, values: np.ndarray) -> np.ndarray:
        """The part of a model's map that lies on the source, in the source's pixels."""
        if self.axes:
            values = np.flip(values, tuple(self.flipped)).transpose(np.argsort(self.axes))
        return resize(values, self.shape)[self._overlap()[1]]


def winners(score_maps: Iterator[np.ndarray]) -> np.ndarray:
    """An argmax that holds one map at a time."""
    best = next(score_maps).copy()
    numbers = np.zeros(best.shape, np.uint16)
    for number, scores in enumerate(score_maps, 1):
        np.putmask(numbers, scores > best, number)
        np.maximum(best, scores, out=best)
    return numbers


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
