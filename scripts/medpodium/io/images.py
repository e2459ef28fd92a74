"""Pictures, as a viewer shows them."""

import math
import os
from io import BytesIO, FileIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from medpodium.io.errors import FileError
from medpodium.io.integrity import check_png

MOST_PIXELS = 1 << 26  # 8,192²
_MOST_BYTES = 9 * MOST_PIXELS  # four channels of 16 bits, not compressed, and some to spare
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")


def read_picture(path: Path, colour: bool) -> np.ndarray:
    """Eight-bit pixels: height × width, with a last axis of red, green and blue if `colour`."""
    picture = decode_picture(path)
    if picture.mode.startswith(("I", "F")):
        picture = Image.fromarray(_to_eight_bits(np.asarray(picture)))
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    return np.asarray(picture.convert("RGB" if colour else "L"))


def picture_shape(path: Path) -> tuple[int, ...]:
    """A picture's height and width as a viewer shows it."""
    return decode_picture(path).size[::-1]


def decode_picture(path: Path) -> Image.Image:
    """The picture in its own mode, turned as its EXIF data say."""
    too_large = f"is over the limit of {MOST_PIXELS:,} pixels"
    try:
        with FileIO(path) as file:
            if os.fstat(file.fileno()).st_size > _MOST_BYTES:
                raise FileError(path, too_large)
            data = file.readall()
        picture = Image.open(BytesIO(data), formats=_FORMATS)
        if math.prod(picture.size) > MOST_PIXELS:
            raise FileError(path, too_large)
        if picture.format == "PNG":
            check_png(data)
        elif picture.format == "TIFF" and getattr(picture, "is_animated", False):
            raise FileError(path, "has several pages. Save a volume as NIfTI, MetaImage or NRRD.")
        picture.load()
        if "exif" in picture.info:
            ImageOps.exif_transpose(picture, in_place=True)
        return picture
    except Image.DecompressionBombError as error:
        raise FileError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise FileError(path, "is not a PNG, JPEG, TIFF or BMP picture") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        if cause := getattr(error, "strerror", None):
            raise FileError(path, f"cannot be read: {cause}") from error
        raise FileError(path, f"is cut short or damaged ({error})") from error


def _to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale by the bits in use, since 16-bit files often hold 10, 12 or 14."""
    values = np.nan_to_num(values).clip(0)
    brightest = float(values.max())
    if brightest <= 1 and values.dtype.kind == "f":
        white = 1
    else:
        bits = max(8, int(brightest).bit_length())
        white = 2 ** (bits + bits % 2) - 1
    return np.rint(values * (255 / white)).astype(np.uint8)
