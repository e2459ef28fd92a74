"""Pictures, as a viewer shows them."""

import math
import os
import re
from io import BytesIO, FileIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from medpodium.io.errors import FileError
from medpodium.io.integrity import check_png

MOST_PIXELS = 1 << 26  # 8,192²
MOST_BYTES = 9 * MOST_PIXELS  # four channels of 16 bits, not compressed, and some to spare
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
_DICOM_MARK = slice(128, 132)
_SIGNIFICANT_BITS = re.compile(rb"\x00\x00\x00[\x01\x02]sBIT([\x01-\x10])")
_TIFF_BITS, _TIFF_PHOTOMETRIC, _TIFF_MAXIMUM = 258, 262, 281


def read_picture(path: Path, colour: bool) -> np.ndarray:
    """Eight-bit pixels: height × width, with a last axis of red, green and blue if `colour`."""
    picture = _decode_any(path)
    if picture.mode.startswith(("I", "F")):
        picture = Image.fromarray(_to_eight_bits(picture))
    if picture.has_transparency_data:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    mode = "RGB" if colour else "L"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def picture_shape(path: Path) -> tuple[int, ...]:
    """A picture's height and width as a viewer shows it."""
    return _decode_any(path).size[::-1]


def is_dicom(path: Path) -> bool:
    """Told by its content, since such files often have no extension."""
    try:
        with FileIO(path) as file:
            return file.read(_DICOM_MARK.stop)[_DICOM_MARK] == b"DICM"
    except OSError:
        return False  # whoever reads it next says why


def _decode_any(path: Path) -> Image.Image:
    if not is_dicom(path):
        return decode_picture(path)
    from medpodium.io.dicom import Dicom  # scoring masks needs no pydicom

    dicom = Dicom(path)
    if dicom.count > 1:
        cause = "Clips need the modality 'ultrasound', and volumes NIfTI, MetaImage or NRRD."
        raise FileError(path, f"has {dicom.count:,} frames. {cause}")
    return Image.fromarray(next(dicom.frames()))


def decode_picture(path: Path) -> Image.Image:
    """The picture in its own mode, turned as its EXIF data say."""
    try:
        with FileIO(path) as file:
            if os.fstat(file.fileno()).st_size > MOST_BYTES:
                raise too_large(path)
            data = file.readall()
        picture = Image.open(BytesIO(data), formats=_FORMATS)
        if math.prod(picture.size) > MOST_PIXELS:
            raise too_large(path)
        if picture.format == "PNG":
            check_png(data)
            if stated := _SIGNIFICANT_BITS.search(data, 0, data.find(b"IDAT")):
                picture.info["white"] = 2 ** ord(stated[1]) - 1
        elif picture.format == "TIFF" and getattr(picture, "is_animated", False):
            raise FileError(path, "has several pages. Save a volume as NIfTI, MetaImage or NRRD.")
        picture.load()
        if "exif" in picture.info:
            ImageOps.exif_transpose(picture, in_place=True)
        return picture
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except UnidentifiedImageError as error:
        raise FileError(path, "is not a PNG, JPEG, TIFF or BMP picture") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        if cause := getattr(error, "strerror", None):
            raise FileError(path, f"cannot be read: {cause}") from error
        raise FileError(path, f"is cut short or damaged ({error})") from error


def too_large(path: Path) -> FileError:
    return FileError(path, f"is over the limit of {MOST_PIXELS:,} pixels")


def white_level(brightest: float) -> int:
    """White by the bits in use, since 16-bit files often hold 10, 12 or 14 and do not say so."""
    bits = max(8, int(brightest).bit_length())
    return 2 ** (bits + bits % 2) - 1


def _to_eight_bits(picture: Image.Image) -> np.ndarray:
    values = np.nan_to_num(np.asarray(picture)).clip(0)
    brightest, tags = float(values.max()), getattr(picture, "tag_v2", {})
    stated = picture.info.get("white") or np.max(tags.get(_TIFF_MAXIMUM, 0))
    if not stated and tags.get(_TIFF_BITS) == (12,):
        stated = 2**12 - 1
    if brightest <= 1 and values.dtype.kind == "f":
        white = 1
    elif stated:  # PNG asks for fewer bits to be spread over all 16, which not every writer does
        white = stated if brightest <= stated else max(2**16 - 1, white_level(brightest))
    else:
        white = white_level(brightest)
    shades = np.rint(values * np.float32(255 / white)).astype(np.uint8)
    return 255 - shades if tags.get(_TIFF_PHOTOMETRIC) == 0 else shades  # there, 0 is white
