"""The cases of the scoring benchmark: real brains with made-up faults, a CT and small pictures."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from medpodium.io.masks import read_mask

SIDE = 256
SPACING = (0.5, 0.5, 0.5)
LABELS = range(1, 8)
CT_SHAPE, CT_SPACING, CT_LABELS = (600, 512, 512), (1.0, 0.8, 0.8), range(1, 101)
Pair = tuple[np.ndarray, np.ndarray]


def brain(path: Path, rng: np.random.Generator) -> np.ndarray:
    """A label map resampled to 256³ voxels of 0.5 mm, turned a little and centred."""
    source = read_mask(path, LABELS)
    turn = np.linalg.qr(np.eye(3) + rng.normal(0, 0.1, (3, 3)))[0]
    matrix = turn * np.sign(turn.diagonal()) * SPACING[0] / np.array(source.grid.steps)[:, None]
    centre = np.argwhere(source.voxels).mean(axis=0)
    offset = centre - matrix @ np.full(3, SIDE / 2)
    return ndimage.affine_transform(source.voxels, matrix, offset, (SIDE,) * 3, order=0)


def good(truth: np.ndarray, rng: np.random.Generator, specks: int = 30) -> np.ndarray:
    """The truth with its outlines off by a voxel or two, and some stray specks."""
    prediction = truth
    for axis in range(3):
        prediction = _sway(prediction, axis, rng)
    top = int(truth.max())
    for corner in rng.integers(0, np.array(truth.shape) - 2, (specks, 3)):
        prediction[tuple(slice(start, start + 2) for start in corner)] = rng.integers(1, top + 1)
    return prediction


def far_off(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A good prediction, flipped and shifted by 17 mm."""
    return np.roll(np.flip(good(truth, rng), 1), 34, axis=rng.integers(3))


def noisy(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The truth with a tenth of all voxels, in and round the brain, set to a label at random."""
    labels = rng.integers(0, len(LABELS) + 1, truth.shape, np.uint8)
    return np.where(rng.random(truth.shape, np.float32) < 0.1, labels, truth)


def pure_noise(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every voxel set to a label at random: the most surface that a prediction can have."""
    return rng.integers(0, len(LABELS) + 1, truth.shape, np.uint8)


def _sway(voxels: np.ndarray, axis: int, rng: np.random.Generator) -> np.ndarray:
    """Move each line of voxels along `axis` by a whole number that varies smoothly."""
    lines = np.moveaxis(voxels, axis, 0)
    field = ndimage.gaussian_filter(rng.normal(size=lines.shape[1:]), 8)
    shifts = np.rint(field / field.std() * 0.8).astype(int)
    moved = voxels.copy()
    for shift in np.unique(shifts[shifts != 0]):
        chosen = shifts == shift
        np.moveaxis(moved, axis, 0)[:, chosen] = np.roll(lines[:, chosen], shift, axis=0)
    return moved


def ct(rng: np.random.Generator) -> Pair:
    """A body of 100 organs that lie against one another, and a good prediction of it."""
    truth = np.zeros(CT_SHAPE, np.uint8)
    volumes = np.sort(rng.lognormal(np.log(150_000), 1.2, len(CT_LABELS)))[::-1]
    for label, volume in zip(CT_LABELS, volumes, strict=True):
        stretch = rng.lognormal(0, 0.4, 3)
        radii = stretch * (volume / stretch.prod() / (4 / 3 * np.pi)) ** (1 / 3)
        radii = np.minimum(radii, 150).astype(int)
        centre = rng.integers(np.maximum(radii, (0, 120, 80)), CT_SHAPE - np.maximum(radii, 120))
        z, y, x = np.ogrid[tuple(slice(-1, 1, 2j * radius) for radius in radii)]
        box = tuple(slice(c - r, c + r) for c, r in zip(centre, radii, strict=True))
        truth[box][z**2 + y**2 + x**2 < 1] = label
    return truth, good(truth, rng, specks=300)


def write_pictures(folder: Path, count: int, rng: np.random.Generator) -> None:
    """`count` pairs of 224 × 224 masks of 0 and 255, under `reference` and `prediction`."""
    fields = [ndimage.gaussian_filter(rng.normal(size=(448, 448)), 14) for _ in range(20)]
    for name in ("reference", "prediction"):
        (folder / name).mkdir(parents=True)
    for i in range(count):
        field = fields[i % len(fields)]
        top, left = rng.integers(0, 220, 2)
        for name, shift in (("reference", 0), ("prediction", 3)):
            mask = field[top + shift : top + shift + 224, left : left + 224] > field.std()
            Image.fromarray(mask.astype(np.uint8) * 255).save(folder / name / f"{i:05}.png")
