"""Pairs of images that are worth a closer look, from their coarse structure.

A signature holds a texture's low cosine frequencies, which a trim of a few percent hardly moves.
Mirroring an axis only changes the sign of its odd frequencies. So the coefficients are sorted into
parts by which axes are odd, and one product for each part compares every mirror image at once.
"""

from concurrent.futures import Executor
from functools import partial
from itertools import product

import numpy as np
from scipy.linalg import hadamard

from medpodium.audit.likeness import along_axes

NEAREST = 3
_FREQUENCIES = {2: 16, 3: 8}  # on each axis, by the number of axes
# Signatures are whole numbers of this length. Their products are then exact in single precision,
# in whatever order a library adds them up.
_LENGTH = 2048
_ROWS, _COLUMNS = 256, 512  # a block of products that stays in the processor's cache


def signatures(textures: np.ndarray) -> np.ndarray:
    """For each image of a batch, its parts and their coefficients."""
    axes, side = textures.ndim - 2, textures.shape[-1]
    angles = np.arange(0.5, side, dtype=np.float32) * np.pi / side
    # The cosines fade towards the edges, where a trim alters most.
    waves = np.cos(np.arange(_FREQUENCIES[axes], dtype="f")[:, None] * angles) * np.sin(angles)
    spectra = along_axes(textures, [waves] * axes).mean(axis=1)
    parts = np.stack(
        [
            spectra[:, *(slice(odd, None, 2) for odd in odds)].reshape(len(spectra), -1)
            for odds in product((0, 1), repeat=axes)
        ],
        axis=1,
    )
    lengths = np.linalg.norm(parts, axis=(1, 2), keepdims=True)
    return np.rint(parts * (_LENGTH / lengths.clip(1e-9)))


def find_candidates(signed: np.ndarray, least_cosine: float, pool: Executor) -> np.ndarray:
    """Rows of an image, an earlier one like it, and the axes to mirror as bits, the last lowest.

    Each image names its NEAREST few among the earlier ones. That bounds the work, and still joins
    any number of copies of one picture, since each but the first names another.
    """
    parts = np.ascontiguousarray(signed.transpose(1, 0, 2))
    blocks = pool.map(partial(_nearest_earlier, parts, least_cosine), range(0, len(signed), _ROWS))
    return np.concatenate([np.empty((0, 3), int), *blocks])


def _nearest_earlier(parts: np.ndarray, least_cosine: float, start: int) -> np.ndarray:
    own = parts[:, start : start + _ROWS]
    least = np.full((own.shape[1], 1), least_cosine * _LENGTH**2, np.float32)
    kept = np.empty((3, 0), int)  # row, earlier image, product
    for first in range(0, start + own.shape[1], _COLUMNS):
        bound = _best_case(own, parts[:, first : first + _COLUMNS])
        rows, columns = np.divmod(np.flatnonzero(bound > least), bound.shape[1])
        found = np.stack([rows, first + columns, bound[rows, columns].astype(int)])
        kept = np.hstack([kept, found[:, found[1] < start + found[0]]])
        if kept.shape[1] > 2 * NEAREST * _ROWS:
            kept = _nearest(kept, least)
    rows, earlier, _ = _nearest(kept, least)
    products = np.einsum("pnc,pnc->np", own[:, rows], parts[:, earlier])
    return np.column_stack([start + rows, earlier, (products @ hadamard(len(parts))).argmax(1)])


def mirrored(sketch: np.ndarray, bits: int) -> np.ndarray:
    """The sketch as a row of `find_candidates` says to turn it."""
    return np.flip(sketch, tuple(-1 - bit for bit in range(sketch.ndim - 1) if bits >> bit & 1))


def _best_case(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Products of signatures, were each odd part to have the sign that suits it."""
    total = own[0] @ others[0].T
    for ours, theirs in zip(own[1:], others[1:], strict=True):
        odd = ours @ theirs.T
        total += np.abs(odd, out=odd)
    return total


def _nearest(found: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Keep each row's NEAREST, and raise its `least` to what another would have to beat."""
    found = found[:, np.lexsort((found[1], -found[2], found[0]))]
    place = np.arange(found.shape[1]) - np.searchsorted(found[0], found[0])
    rows, _, products = found[:, place == NEAREST - 1]
    least[rows, 0] = products
    return found[:, place < NEAREST]
