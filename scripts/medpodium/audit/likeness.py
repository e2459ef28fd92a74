"""Whether two sketches show the same picture: lay one on the other, and compare their texture.

Two chests share an outline, but not the markings within it. Texture is fine detail, scaled to the
same strength everywhere, so that markings count as much as outlines, and exposure not at all.
Everything here works on batches: image, view, then the axes of space.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

_MARGIN = 1 / 16  # of each side: left out, since a trimmed copy may lack it
_REACH = 0.1  # of each side: the furthest that the fit may move an edge
_LEAST_TEXTURE = 0.1  # mean square, where an image full of detail has nearly 1
_LEAST_UNEVEN = 0.25  # the share of pixels that differ from a neighbour
_MOST_CLASH = 0.65  # copies stay near 0.1, and regions of unrelated texture near 1
_HOPELESS = 0.05  # a pair this far under the cut at half size is given up
_SUBSTEPS = 32  # positions between two pixels


def likeness(first: np.ndarray, second: np.ndarray, noise: float, cut: float) -> np.ndarray:
    """For each pair, the correlation of textures under the best shift and scale of each axis.

    It is 0 for a pair that has no hope of reaching `cut`, or that clashes in one region.
    """
    pair = first.astype(np.float32), second.astype(np.float32)
    fixed, moving = (coarse_texture(each, noise) for each in pair)
    coarse, moves = _fit(fixed, moving, np.zeros((len(first), first.ndim - 2, 2), np.float32), 7)
    result, close = np.zeros(len(first)), coarse >= cut - _HOPELESS
    if close.any():
        fixed, moving = (_texture(each[close], noise) for each in pair)
        fine, moves = _fit(fixed, moving, moves[close], 2)
        result[close] = fine * (_worst_clash(fixed, moving, moves) <= _MOST_CLASH)
    return result


def coarse_texture(sketches: np.ndarray, noise: float) -> np.ndarray:
    """The texture at half size."""
    halve = [_blur(sketches.shape[-1], 0.8, step=2)] * (sketches.ndim - 2)
    return _texture(along_axes(sketches.astype(np.float32, copy=False), halve), noise)


def has_detail(sketches: np.ndarray, textures: np.ndarray) -> np.ndarray:
    """Which have enough detail to be told apart. A caption or a frame on black has not."""
    steps = [sketches != np.roll(sketches, 1, axis) for axis in range(2, sketches.ndim)]
    uneven = _inner(np.any(steps, axis=0)).mean(axis=1)
    return ((_inner(textures) ** 2).mean(axis=1) >= _LEAST_TEXTURE) & (uneven >= _LEAST_UNEVEN)


def along_axes(batch: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Apply a matrix (new × old) to each axis of space: one for all images, or one for each."""
    lead = batch.shape[:2]
    for matrix in matrices:  # each product moves its axis from the first place to the last
        rows = batch.reshape(*lead, matrix.shape[-1], -1).swapaxes(2, 3)
        batch = rows @ matrix.swapaxes(-1, -2)[..., None, :, :]
    return batch.reshape(*lead, *(matrix.shape[-2] for matrix in matrices))


def _texture(batch: np.ndarray, noise: float) -> np.ndarray:
    def blurred(values: np.ndarray, width: float) -> np.ndarray:
        return along_axes(values, [_blur(batch.shape[-1], width)] * (batch.ndim - 2))

    detail = blurred(batch, 0.8) - blurred(batch, 1.4)
    return detail / np.sqrt(blurred(detail**2, 2) + np.float32(noise**2))


def _fit(
    fixed: np.ndarray, moving: np.ndarray, moves: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Improve `moves`, where each axis's two ends go, by Gauss-Newton steps."""
    target, slopes = _unit(_inner(fixed)), _slopes(fixed)
    slopes /= np.linalg.norm(_inner(fixed), axis=1).clip(1e-6)[:, None, None]
    inverse = np.linalg.inv(slopes @ slopes.swapaxes(1, 2) + np.eye(slopes.shape[1], dtype="f"))
    for remaining in range(rounds, -1, -1):
        laid = _unit(_moved(moving, moves))
        correlation = np.vecdot(target, laid)
        if remaining:
            residual = target * correlation[:, None] - laid
            step = (inverse @ (slopes @ residual[..., None])).reshape(moves.shape)
            moves = (moves + step / correlation.clip(0.5)[:, None, None]).clip(-_REACH, _REACH)
    return correlation, moves


def _worst_clash(fixed: np.ndarray, moving: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The most texture that both images have in one region and do not share, over the mean.

    Two scans in one scanner's screen agree in all but the scan. A region that a copy has lost to
    overexposure is no clash, since only one image has texture there.
    """
    axes, side = fixed.ndim - 2, len(_inner_pixels(fixed.shape[-1])[0])
    regions = [_blur(side, side / 10, step=4)] * axes
    one, other = _unit(_inner(fixed)), _unit(_moved(moving, moves))
    own, others, shared = (
        along_axes(each.reshape(len(each), -1, *[side] * axes), regions).sum(axis=1)
        for each in (one * one, other * other, one * other)
    )
    return (np.sqrt(own * others) - shared).reshape(len(one), -1).max(axis=1) * side**axes


def _slopes(batch: np.ndarray) -> np.ndarray:
    """How the inner pixels change as either end of each axis moves by the whole side."""
    axes, side = batch.ndim - 2, batch.shape[-1]
    inner, shares = _inner_pixels(side)
    slopes = []
    for axis in range(axes):
        after, before = ([slice(inner[0], inner[-1] + 1)] * axes for _ in range(2))
        after[axis], before[axis] = (slice(inner[0] + by, inner[-1] + 1 + by) for by in (1, -1))
        slope = batch[:, :, *after] - batch[:, :, *before]
        for share in shares * np.float32(side / 2):
            slopes.append(slope * share.reshape(-1, *[1] * (axes - 1 - axis)))
    return np.stack(slopes, axis=1).reshape(len(batch), 2 * axes, -1)


def _moved(batch: np.ndarray, moves: np.ndarray) -> np.ndarray:
    side = batch.shape[-1]
    inner, shares = _inner_pixels(side)
    places = np.rint((inner + side * moves @ shares).clip(0, side - 1) * _SUBSTEPS).astype(int)
    matrices = [_interpolation(side)[axis] for axis in places.swapaxes(0, 1)]
    return along_axes(batch, matrices).reshape(len(batch), -1)


def _inner(batch: np.ndarray) -> np.ndarray:
    inner, _ = _inner_pixels(batch.shape[-1])
    within = [slice(inner[0], inner[-1] + 1)] * (batch.ndim - 2)
    return batch[:, :, *within].reshape(len(batch), -1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.vecdot(rows, rows)).clip(1e-6)[:, None]


@cache
def _inner_pixels(side: int) -> tuple[np.ndarray, np.ndarray]:
    """An axis's pixels within the margin, and the share that each takes of either end's move."""
    margin = round(side * _MARGIN)
    inner = np.arange(margin, side - margin)
    along = (inner + 0.5) / side
    return inner, np.array([1 - along, along], np.float32)


@cache
def _interpolation(side: int) -> np.ndarray:
    """Lanczos weights of the pixels, for each fine position along an axis."""
    offsets = np.arange((side - 1) * _SUBSTEPS + 1)[:, None] / _SUBSTEPS - np.arange(side)
    weights = np.sinc(offsets) * np.sinc(offsets / 3) * (np.abs(offsets) < 3)
    return weights.round(6).astype(np.float32)


@cache
def _blur(side: int, width: float, step: int = 1) -> np.ndarray:
    """A Gaussian as a matrix. Its tails are cut off, since tiny numbers multiply slowly."""
    offsets = np.arange(step / 2, side, step)[:, None] - np.arange(0.5, side)
    weights = np.exp(-0.5 * (offsets / width) ** 2) * (np.abs(offsets) <= 4 * width)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
