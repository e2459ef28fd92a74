"""Mask metrics by other means than ours."""

import itertools
import warnings

import numpy as np
import surface_distance as official
from scipy import ndimage
from skimage.measure import euler_number


def official_distances(reference, prediction, spacing, tolerance):
    """By DeepMind's surface-distance."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        found = official.compute_surface_distances(reference, prediction, spacing)
    areas = found["surfel_areas_gt"].sum(), found["surfel_areas_pred"].sum()
    return {
        "hd95_mm": official.compute_robust_hausdorff(found, 95),
        "hd_mm": official.compute_robust_hausdorff(found, 100),
        "assd_mm": np.average(official.compute_average_surface_distance(found), weights=areas),
        "surface_dice": official.compute_surface_dice_at_tolerance(found, tolerance),
    }


def betti_by_labelling(mask):
    """By SciPy's connected components and scikit-image's Euler number."""
    mask = np.pad(mask, 1)
    components = ndimage.label(mask)[1]
    enclosed = ndimage.label(~mask, np.ones((3,) * mask.ndim))[1] - 1
    if mask.ndim == 2:
        return components, enclosed, 0
    return components, components + enclosed - euler_number(mask, connectivity=1), enclosed


def betti_by_homology(mask):
    """From the definition: ranks, modulo 2, of the boundary maps of the cubical complex."""
    voxels = set(map(tuple, np.argwhere(mask).tolist()))
    # In doubled coordinates a cell is odd along the axes that it spans.
    cells = [{} for _ in range(4)]
    for first, spans in itertools.product(voxels, itertools.product((0, 1), repeat=mask.ndim)):
        corners = itertools.product(*({a, a + s} for a, s in zip(first, spans, strict=True)))
        if voxels.issuperset(corners):
            cell = tuple(2 * a + s for a, s in zip(first, spans, strict=True))
            cells[sum(spans)][cell] = 1 << len(cells[sum(spans)])
    ranks = [0] + [_rank([_boundary(c, cells[k - 1]) for c in cells[k]]) for k in (1, 2, 3)]
    return tuple(len(cells[k]) - ranks[k] - ranks[k + 1] for k in range(3))


def _boundary(cell, faces):
    spanned = [axis for axis, at in enumerate(cell) if at % 2]
    return sum(
        faces[*cell[:a], cell[a] + side, *cell[a + 1 :]] for a in spanned for side in (-1, 1)
    )


def _rank(rows):
    pivots = {}
    for row in rows:
        while row and row.bit_length() in pivots:
            row ^= pivots[row.bit_length()]
        if row:
            pivots[row.bit_length()] = row
    return len(pivots)
