"""Masks saved as pictures, where a value may be a label or merely a shade of black or white."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from medpodium.io.errors import FileError
from medpodium.io.folders import whole_file
from medpodium.io.labels import NotLabels, require_known, strangers_in, to_labels

MOST_PIXELS = 1 << 26  # 8,192²
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
_MOST_GREY = 0.3  # soft edges cover less of a picture than this


def read_picture_mask(path: Path, labels: Sequence[int] | None) -> np.ndarray:
    """A picture's labels. Black and white give 0 and 1, unless white's value is a label."""
    with _open(path) as picture:
        if getattr(picture, "n_frames", 1) > 1 and picture.format == "TIFF":
            raise FileError(path, "has several pages. Save a volume as NIfTI, MetaImage or NRRD.")
        picture.load()
        if "exif" in picture.info:
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode == "P" and not _stands_for_black_and_white(picture, labels):
            indices = np.asarray(picture)
            require_known(indices, labels)
            return indices
        values, lossy = _one_channel(picture), picture.format == "JPEG"
    return _interpret(values, labels, lossy)


def picture_shape(path: Path) -> tuple[int, ...]:
    """A picture's height and width as a viewer shows it."""
    with _open(path) as picture:
        return ImageOps.exif_transpose(picture).size[::-1]


def write_picture_mask(path: Path, labels: np.ndarray) -> None:
    """Write 0 and 1 as black and white, and other labels as they are."""
    top = labels.max()
    picture = Image.fromarray(labels.astype(np.uint8) * np.uint8(255) if top <= 1 else labels)
    if top > 1 and labels.dtype == np.uint8:
        # A palette says that the values are labels, and no shades.
        picture.putpalette(np.repeat(np.arange(256, dtype=np.uint8), 3).tobytes())
    with whole_file(path) as draft:
        picture.save(draft)


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    too_large = f"has more pixels than the limit of {MOST_PIXELS:,}"
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=_FORMATS) as picture,
        ):
            if picture.width * picture.height > MOST_PIXELS:
                raise FileError(path, too_large)
            yield picture
    except Image.DecompressionBombError as error:
        raise FileError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise FileError(path, "is not a PNG, JPEG, TIFF or BMP picture") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        if cause := getattr(error, "strerror", None):
            raise FileError(path, f"cannot be read: {cause}") from error
        raise FileError(path, f"is cut short or damaged ({error})") from error


def _stands_for_black_and_white(picture: Image.Image, labels: Sequence[int] | None) -> bool:
    """Whether a palette's indices are those that a converter chose for a binary picture."""
    indices = np.asarray(picture)
    if indices.max() < 128 or (labels is not None and not strangers_in(indices, labels)):
        return False
    return bool(np.isin(np.asarray(picture.convert("RGB")), (0, 255)).all())


def _one_channel(picture: Image.Image) -> np.ndarray:
    if picture.mode == "L":
        return np.asarray(picture)
    if picture.mode == "1":
        return np.asarray(picture).astype(np.uint8)
    if picture.mode[0] in "IF":
        values = np.asarray(picture)
        return to_labels([values.ravel()], values.size).reshape(values.shape)
    *colours, alpha = (np.asarray(band) for band in picture.convert("RGBA").split())
    brightest = np.maximum.reduce(colours)
    if alpha.min() < alpha.max():  # what is transparent is background
        brightest = np.minimum(brightest, alpha) if brightest.any() else alpha
    _require_one_colour(colours, brightest)
    return brightest


def _require_one_colour(colours: list[np.ndarray], brightest: np.ndarray) -> None:
    solid = brightest > 0.75 * brightest.max()
    for channel in colours:
        lit = channel[solid] > 0.4 * brightest.max()
        if lit.any() and not lit.all():
            raise NotLabels("has several colours. Save labels as grey values or with a palette.")


def _interpret(values: np.ndarray, labels: Sequence[int] | None, lossy: bool) -> np.ndarray:
    """Tell a binary picture, whose edges may be soft or noisy, from one of labels."""
    top = int(values.max())
    white = 255 if top <= 255 else 65_535
    names_bright_labels = labels is not None and max(labels, default=0) > white // 2
    if top > white // 2 and not (names_bright_labels and top in (labels or ())):
        bright = values > white // 2
        crisp = np.count_nonzero(values) == np.count_nonzero(values == white)
        if crisp or _is_shaded_binary(values, white, lossy):
            values = bright.view(np.uint8)
            top = lossy = False
    if lossy and top:
        raise NotLabels("is a JPEG, which cannot hold labels other than black and white")
    require_known(values, labels)
    return values


def _is_shaded_binary(values: np.ndarray, white: int, lossy: bool) -> bool:
    """Whether the greys are those of edges and noise. A label's grey would fill an area."""
    grey = (values > white // 4) & (values < white - white // 4)
    if _fills_an_area(values, grey if lossy else (values > 0) & (values < white)):
        return False
    if grey.mean() > _MOST_GREY:
        raise NotLabels(f"is {grey.mean():.0%} mid-grey. Is it an image or a probability map?")
    return True


def _fills_an_area(values: np.ndarray, among: np.ndarray) -> bool:
    """Whether most of the pixels `among` have the value of their neighbours on all four sides."""
    centre = values[1:-1, 1:-1]
    flat = among[1:-1, 1:-1].copy()
    for neighbour in (values[:-2, 1:-1], values[2:, 1:-1], values[1:-1, :-2], values[1:-1, 2:]):
        flat &= centre == neighbour
    return 2 * np.count_nonzero(flat) > np.count_nonzero(among)
