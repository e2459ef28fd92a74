"""Seeded masks of the kinds on which scorers go wrong."""

import numpy as np
from scipy import ndimage


def blobs(rng, shape):
    field = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.8, 3))
    return field >= np.quantile(field, rng.uniform(0.3, 0.95))


def speckle(rng, shape):
    return rng.random(shape) < rng.choice([0.02, 0.3, 0.5, 0.8, 0.97])


def sheet(rng, shape):
    mask = np.zeros(shape, bool)
    axis = rng.integers(len(shape))
    np.moveaxis(mask, axis, 0)[rng.integers(shape[axis])] = True
    return mask


def box(rng, shape):
    """Often at the edge, and often far from the other mask."""
    mask = np.zeros(shape, bool)
    starts = [rng.choice([0, n - 1, rng.integers(n)]) for n in shape]
    mask[tuple(slice(start, start + rng.integers(1, 6)) for start in starts)] = True
    return mask


def voxel(rng, shape):
    return np.zeros(shape, bool)  # `random_mask` adds it


def full(rng, shape):
    return np.ones(shape, bool)


KINDS = (blobs, blobs, speckle, sheet, box, voxel, full)


def random_mask(rng, shape):
    """A mask that is not empty."""
    mask = KINDS[rng.integers(len(KINDS))](rng, shape)
    if not mask.any():
        mask[tuple(rng.integers(shape))] = True
    return mask


def random_case(seed, dimensions):
    """Two masks and a spacing. Some rows span several 64-bit words, and some axes are 1 long."""
    rng = np.random.default_rng([seed, dimensions])
    shape = rng.integers(1, 20 if dimensions == 3 else 70, dimensions)
    if rng.random() < 0.3:
        shape[rng.integers(dimensions)] = rng.choice([55, 56, 63, 64, 65, 128, 140])
    shape = tuple(shape.tolist())
    spacing = rng.uniform(0.3, 4, dimensions) if rng.random() < 0.7 else np.full(dimensions, 0.5)
    reference = random_mask(rng, shape)
    similar = np.roll(reference, rng.integers(-2, 3, dimensions), range(dimensions))
    prediction = similar if rng.random() < 0.3 else random_mask(rng, shape)
    return reference, prediction, tuple(spacing.tolist())


def label_map(seed, shape=(12, 14, 16), labels=3):
    """A map with no symmetry, in which every label from 0 up has an equal share."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    levels = np.quantile(field, np.arange(1, labels + 1) / (labels + 1))
    return np.digitize(field, levels).astype(np.uint8)
