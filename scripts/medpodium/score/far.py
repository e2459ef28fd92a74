"""Distances of any length between surfaces.

This is the exact distance transform that takes one axis at a time (Felzenszwalb and Huttenlocher),
worked out only for the planes, rows and corners that are asked about, and only from the columns
that hold a target. So a few stray specks cost little, and memory is that of one plane.
"""

from collections.abc import Sequence

import numpy as np

from medpodium.score.compiled import inlined, kernel, u64
from medpodium.score.lattice import Lattice

_NO_PLANE = 1 << 30


def search_far(
    places: np.ndarray, targets: np.ndarray, lattice: Lattice, spacing: Sequence[float]
) -> np.ndarray:
    """The distance from each of `places` to the nearest of `targets`. Both must be rising."""
    layout = lattice.first, lattice.plane, lattice.row
    return _search_far(places, *layout, *spacing, *_find_columns(targets, *layout))


@kernel
def _find_columns(targets: np.ndarray, first: int, plane: int, row: int) -> tuple[np.ndarray, ...]:
    """Group the targets into columns along z, and the columns into sheets of one x.

    Returns each sheet's x and where its columns start; each column's y and where its targets
    start; and the targets' z, with a plane at either infinity round each column.
    """
    sizes = np.zeros(plane, np.int32)
    count, z = 0, 0
    for i in range(len(targets)):
        while targets[i] >= first + (z + 1) * plane:
            z += 1
        spot = u64(targets[i] - first - z * plane)
        count += sizes[spot] == 0
        sizes[spot] += 1

    sheet_x, sheet_starts = np.empty(row, np.int64), np.zeros(row + 1, np.int64)
    column_y, column_starts = np.empty(count, np.int64), np.empty(count, np.int64)
    depths = np.empty(len(targets) + 2 * count, np.int32)
    sheets = columns = filled = 0
    for x in range(row):
        for y in range(plane // row):
            spot = u64(y * row + x)
            if sizes[spot]:
                column_y[columns], column_starts[columns] = y, filled
                end = filled + sizes[spot] + 1
                depths[filled], depths[end] = -_NO_PLANE, _NO_PLANE
                sizes[spot] = filled + 1  # from here on, where the column's next target goes
                columns, filled = columns + 1, end + 1
        if columns > sheet_starts[sheets]:
            sheet_x[sheets], sheet_starts[sheets + 1] = x, columns
            sheets += 1

    z = 0
    for i in range(len(targets)):
        while targets[i] >= first + (z + 1) * plane:
            z += 1
        spot = u64(targets[i] - first - z * plane)
        depths[u64(sizes[spot])] = z
        sizes[spot] += 1
    return sheet_x[:sheets], sheet_starts, column_y, column_starts, depths


@kernel
def _search_far(
    places: np.ndarray,
    first: int,
    plane: int,
    row: int,
    step_z: float,
    step_y: float,
    step_x: float,
    sheet_x: np.ndarray,
    sheet_starts: np.ndarray,
    column_y: np.ndarray,
    below: np.ndarray,
    depths: np.ndarray,
) -> np.ndarray:
    distances = np.empty(len(places))
    rows = plane // row
    row_y, row_starts = np.empty(rows, np.int64), np.empty(rows + 1, np.int64)
    to_sheet = np.empty((len(sheet_x), rows))  # squared, from each asked row's place in a sheet
    hull = np.empty((max(rows, row) + 1, 3))
    done = 0
    while done < len(places):
        z = (places[done] - first) // plane
        origin = first + z * plane
        asked = _split_plane(places, done, origin, plane, row, row_y, row_starts)
        done = row_starts[asked]

        for sheet in range(len(sheet_x)):
            size = u64(0)
            for column in range(u64(sheet_starts[sheet]), u64(sheet_starts[sheet + 1])):
                at = u64(below[column])  # the column's last target at or before this plane
                while depths[at + u64(1)] <= z:
                    at += u64(1)
                below[column] = at
                gap = min(z - depths[at], depths[at + u64(1)] - z) * step_z
                size = _add(hull, size, column_y[column], gap * gap, step_y)
            at = u64(0)
            for r in range(asked):
                at, to_sheet[sheet, r] = _lowest(hull, size, at, row_y[r], step_y)

        for r in range(asked):
            size = u64(0)
            for sheet in range(len(sheet_x)):
                size = _add(hull, size, sheet_x[sheet], to_sheet[sheet, r], step_x)
            at, row_place = u64(0), origin + row_y[r] * row
            for i in range(u64(row_starts[r]), u64(row_starts[r + 1])):
                at, squared = _lowest(hull, size, at, places[i] - row_place, step_x)
                distances[i] = np.sqrt(squared)
    return distances


@inlined
def _split_plane(
    places: np.ndarray,
    start: int,
    origin: int,
    plane: int,
    row: int,
    row_y: np.ndarray,
    row_starts: np.ndarray,
) -> int:
    """Note the y and the first of `places` of each row of one plane. Returns how many there are."""
    count, end = 0, start
    while end < len(places) and places[end] < origin + plane:
        row_y[count], row_starts[count] = (places[end] - origin) // row, end
        next_row = origin + (row_y[count] + 1) * row
        while end < len(places) and places[end] < next_row:
            end += 1
        count += 1
    row_starts[count] = end
    return count


@inlined
def _add(hull: np.ndarray, size: np.uint64, at: int, height: float, step: float) -> np.uint64:
    """Add a parabola to the right of a lower envelope, and drop those that it hides.

    A row of `hull` is a parabola's position, its height there, and its height at 0. In the first
    and last of these the envelope is a convex hull, which can be kept without dividing.
    """
    position = float(at)
    lifted = height + (position * step) ** 2
    while size > 1:
        a, b = size - u64(2), size - u64(1)
        rise, run = hull[b, 2] - hull[a, 2], hull[b, 0] - hull[a, 0]
        if rise * (position - hull[b, 0]) < (lifted - hull[b, 2]) * run:
            break
        size = b
    hull[size, 0], hull[size, 1], hull[size, 2] = position, height, lifted
    return size + u64(1)


@inlined
def _lowest(
    hull: np.ndarray, size: np.uint64, at: np.uint64, position: int, step: float
) -> tuple[np.uint64, float]:
    """The parabola, from `at` onward, that is lowest at `position`, and its height there."""
    best = hull[at, 1] + ((position - hull[at, 0]) * step) ** 2
    while at + u64(1) < size:
        following = at + u64(1)
        height = hull[following, 1] + ((position - hull[following, 0]) * step) ** 2
        if height > best:
            break
        at, best = following, height
    return at, best
