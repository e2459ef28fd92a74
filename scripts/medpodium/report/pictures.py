"""Small pictures of cases, as addresses that hold their own content."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from medpodium.io.folders import VIDEO_SUFFIXES
from medpodium.io.grids import Grid, Volume, align, upright
from medpodium.io.images import is_dicom, read_picture
from medpodium.io.video import read_frames
from medpodium.io.volumes import is_volume, read_volume

SIDE = 256
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7")
_TINT = 0.5
FAINTEST = 0.05  # the least probability that a map colours


class Panel(NamedTuple):
    title: str
    address: str = ""
    excuse: str = ""  # why there is no picture


def label_colour(label: int, labels: Sequence[int]) -> str:
    return _COLOURS[sorted(labels).index(label) % len(_COLOURS)]


def read_image(path: Path) -> Volume:
    """A volume, or a picture's or a clip's first frame's colours."""
    if is_volume(path):
        return read_volume(path)
    is_clip = path.name.lower().endswith(VIDEO_SUFFIXES) or is_dicom(path)
    pixels = next(read_frames(path)) if is_clip else read_picture(path, colour=True)
    return Volume(pixels, Grid(pixels.shape[:2]))


def plain(image: Volume, box: Sequence[float] = ()) -> str:
    """A picture with any crop's box on it, or a volume's middle slice."""
    stack, extent = _slices(image.voxels, image.grid)
    picture = _thumbnail(stack[len(stack) // 2], _fit(extent))
    if box and len(image.grid.shape) == 2:
        x0, y0, x1, y1 = (each * picture.width / image.grid.shape[1] for each in box)
        corners = x0, y0, max(x1 - 1, x0), max(y1 - 1, y0)
        ImageDraw.Draw(picture).rectangle(corners, outline=_COLOURS[0], width=2)
    return _address(picture)


def model_input(values: np.ndarray, is_clip: bool) -> str:
    """Preprocessed values, channels first: a clip's first frame, or a volume's middle slice."""
    if values.ndim == 4:
        values = values[:, 0 if is_clip else values.shape[1] // 2]
    if values.dtype != np.uint8:
        values = np.rint(255 * values.clip(0, 1)).astype(np.uint8)
    pixels = np.moveaxis(np.broadcast_to(values, (3, *values.shape[1:])), 0, -1)
    return _address(_thumbnail(pixels, _fit(pixels.shape[:2])))


def overlays(
    image: Volume | None, reference: Volume, prediction: Volume, labels: Sequence[int]
) -> list[Panel]:
    """Both masks on the image, or on black. A volume shows the slice where they differ most."""
    grid = reference.grid
    true, extent = _slices(reference.voxels, grid)
    predicted, _ = _slices(align(prediction, grid), grid)
    counts = [np.count_nonzero(each, axis=(1, 2)) for each in (true, true != predicted)]
    depth = np.lexsort(counts)[-1]
    labelled = true.any(axis=0) | (predicted[depth] > 0)
    view = np.s_[:, :] if len(grid.shape) == 2 else _around(labelled)
    size = _fit(list(np.multiply(extent, true[depth][view].shape) / true[depth].shape))
    ground = np.zeros((size[1], size[0], 3))
    if image:
        # Scoring never looks at the image, so a picture need not be of its mask's size.
        is_flat = len(image.grid.shape) == len(grid.shape) == 2
        stack = image.voxels[None] if is_flat else _slices(align(image, grid), grid)[0]
        ground = np.asarray(_thumbnail(stack[depth][view], size), float)
    true, predicted = (_enlarged(each[depth][view], size) for each in (true, predicted))
    left, right = _tinted(ground, true, labels), _tinted(ground, predicted, labels)
    left[_borders(true)] = right[_borders(true)] = 255
    return [
        Panel(title, _address(Image.fromarray(np.rint(pixels).astype(np.uint8))))
        for title, pixels in {"Reference": left, "Prediction": right}.items()
    ]


def probability_map(image: Volume | None, chances: np.ndarray) -> Panel:
    """QaTa's infection map: hue and saturation of the probability, brightness of the picture."""
    size = _fit(chances.shape)
    ground = _thumbnail(image.voxels, size) if image else Image.new("RGB", size, "grey")
    small = np.asarray(Image.fromarray(chances).resize(size, Image.Resampling.BILINEAR))
    pixels = np.asarray(ground, float)
    colours = jet(small)
    # A floor under the brightness keeps the colour visible on a dark lung.
    brightness = 80 + pixels.max(axis=2, keepdims=True) * (175 / 255)
    tinted = colours / colours.max(axis=2, keepdims=True) * brightness
    pixels = np.where(small[..., None] < FAINTEST, pixels, tinted)
    return Panel("Probability", _address(Image.fromarray(np.rint(pixels).astype(np.uint8))))


def jet(shares: np.ndarray) -> np.ndarray:
    """Red, green and blue from 0 to 1, on the scale that runs from blue over green to red."""
    return (1.5 - np.abs(4 * shares.clip(0, 1)[..., None] - [3, 2, 1])).clip(0, 1)


def _around(filled: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that hold anything, with a margin. Scans are mostly empty space."""
    if not filled.any():
        return np.s_[:, :]
    rows, columns = (axis.tolist() for axis in filled.nonzero())
    margin = int(max(np.ptp(rows), np.ptp(columns))) // 8 + 8
    return np.s_[
        max(min(rows) - margin, 0) : max(rows) + margin + 1,
        max(min(columns) - margin, 0) : max(columns) + margin + 1,
    ]


def _slices(voxels: np.ndarray, grid: Grid) -> tuple[np.ndarray, Sequence[float]]:
    """A stack of slices, axial if there is a choice, and one slice's height and width in space."""
    extent = np.multiply(grid.shape, grid.steps)
    if len(grid.shape) == 2:
        return voxels[None], list(extent)
    axes, flipped = upright(grid)
    voxels, extent = np.flip(voxels.transpose(axes), tuple(flipped)), extent[axes]
    across = voxels.shape.index(1) if 1 in voxels.shape else 0
    return np.moveaxis(voxels, across, 0), list(np.delete(extent, across))


def _fit(extent: Sequence[float]) -> tuple[int, int]:
    height, width = (max(round(SIDE * each / max(extent)), 1) for each in extent)
    return width, height


def _thumbnail(pixels: np.ndarray, size: tuple[int, int]) -> Image.Image:
    if pixels.ndim == 2:  # a scan's values have no fixed range
        values = np.nan_to_num(pixels.astype(float), posinf=0, neginf=0)
        darkest, brightest = np.percentile(values, [0.5, 99.8])
        shares = (values - darkest) / (brightest - darkest or 1)
        pixels = np.rint(255 * shares.clip(0, 1)).astype(np.uint8)
    return Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC).convert("RGB")


def _enlarged(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(mask.astype(np.int32)).resize(size, Image.Resampling.NEAREST))


def _tinted(ground: np.ndarray, mask: np.ndarray, labels: Sequence[int]) -> np.ndarray:
    pixels = ground.copy()
    for label in np.intersect1d(mask, labels):
        colour = np.array(ImageColor.getrgb(label_colour(label, labels)))
        pixels[mask == label] += _TINT * (colour - pixels[mask == label])
    return pixels


def _borders(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, 1, "edge")
    return (mask != padded[2:, 1:-1]) | (mask != padded[1:-1, 2:])


def _address(picture: Image.Image) -> str:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
