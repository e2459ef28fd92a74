"""An image whose channels lie in several files, all on one grid."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from medpodium.io.errors import FileError
from medpodium.io.grids import Grid, Volume, WrongGrid, align
from medpodium.io.images import read_picture
from medpodium.io.volumes import is_volume, read_volume


def read_channels(paths: Sequence[Path], colour: bool = False) -> Iterator[Volume]:
    """Each file's values, on the grid of the first. Of several, a fault's cause names its file."""
    grid = None
    for path in paths:
        try:
            own = _read(path, colour)
        except FileError as error:
            if len(paths) == 1:
                raise
            raise FileError(paths[0], f"has a channel, {path.name}, that {error.cause}") from error
        grid = grid or own.grid
        try:
            voxels = align(own, grid)
        except WrongGrid as error:
            cause = f"has {grid}, but its channel {path.name} has {own.grid}"
            raise FileError(paths[0], cause) from error
        yield Volume(voxels, grid)


def _read(path: Path, colour: bool) -> Volume:
    if is_volume(path):
        return read_volume(path)
    pixels = read_picture(path, colour)
    return Volume(pixels, Grid(pixels.shape[:2]))
