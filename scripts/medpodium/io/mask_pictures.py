"""Masks saved as pictures, where a value may be a label or merely a shade of black or white."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from medpodium.io.images import decode_picture
from medpodium.io.labels import NotLabels, array_to_labels, labels_in, require_known, strangers_in

_WHITE_IS_ONE = "White is label 1"  # a note in the PNGs written here, for tasks with a label 255
_FEW_VALUES = 4  # soft edges and noise take more values than this
_MOST_GREY = 0.4  # soft edges cover less of a picture than this


def read_picture_mask(path: Path, labels: Sequence[int] | None) -> np.ndarray:
    """A picture's labels. Black and white give 0 and 1, unless white's value is a label."""
    picture = decode_picture(path)
    if picture.mode == "P" and not _stands_for_black_and_white(picture, labels):
        indices = np.asarray(picture)
        require_known(indices, labels)
        return indices
    values, lossy = _one_channel(picture), picture.format in ("JPEG", "MPO")
    white = 255 if values.dtype == np.uint8 or values.max() <= 255 else 65_535
    foreground = values == white
    if np.count_nonzero(foreground) < np.count_nonzero(values):
        if not _is_shaded_binary(values, white, labels, lossy):
            if lossy:
                raise NotLabels("is a JPEG, which cannot hold labels other than black and white")
            require_known(values, labels)
            return values
        foreground = values > white // 2
    if labels is not None and white in labels and _WHITE_IS_ONE not in picture.info:
        return foreground * values.dtype.type(white)
    values = foreground.view(np.uint8)
    if labels is not None and 1 not in labels:
        require_known(values, labels)
    return values


def write_picture_mask(file: Path | BytesIO, labels: np.ndarray) -> None:
    """Write 0 and 1 as black and white, and other labels as they are. With no name, as PNG."""
    top = labels.max()
    picture = Image.fromarray(labels.astype(np.uint8) * np.uint8(255) if top <= 1 else labels)
    notes = PngInfo()
    if top <= 1:
        notes.add_text(_WHITE_IS_ONE, "yes")
    elif labels.dtype == np.uint8:
        # A palette says that the values are labels, and no shades.
        picture.putpalette(np.repeat(np.arange(256, dtype=np.uint8), 3).tobytes())
    picture.save(file, None if isinstance(file, Path) else "PNG", pnginfo=notes, compress_level=2)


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
        return array_to_labels(np.asarray(picture))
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


def _is_shaded_binary(
    values: np.ndarray, white: int, labels: Sequence[int] | None, lossy: bool
) -> bool:
    """Whether the greys are those of soft edges and noise, and no labels."""
    top = int(values.max())
    if top <= 1 or (labels is not None and (len(labels) > 1 or not strangers_in(values, labels))):
        return False
    bright, few_values = top > white // 2, len(labels_in(values)) <= _FEW_VALUES
    # A task with one label expects a binary picture. Without a task, it takes clearer signs.
    if labels is None and not (bright and (lossy or not few_values)):
        return False
    if few_values and not bright:
        return False
    grey = (values > white // 4) & (values < white - white // 4)
    between = (values > values.min()) & (values < top)
    if _fills_an_area(values, grey if lossy else grey | between):
        return False
    share = np.mean((values > int(values.min()) + white // 8) & (values < top - white // 8))
    if share > _MOST_GREY:
        raise NotLabels(f"is {share:.0%} mid-grey. Is it an image or a probability map?")
    return True


def _fills_an_area(values: np.ndarray, among: np.ndarray) -> bool:
    """Whether most of the pixels `among` have the value of their neighbours on all four sides."""
    centre = values[1:-1, 1:-1]
    flat = among[1:-1, 1:-1].copy()
    for neighbour in (values[:-2, 1:-1], values[2:, 1:-1], values[1:-1, :-2], values[1:-1, 2:]):
        flat &= centre == neighbour
    return bool(2 * np.count_nonzero(flat) > np.count_nonzero(among))
