"""Copies of images with the same pixels, and without notes that may give a class or a name away."""

import shutil
import zlib
from pathlib import Path

from isal import igzip
from PIL import ExifTags, Image

from medpodium.io.errors import FileError
from medpodium.io.folders import stem
from medpodium.io.images import decode_picture, is_dicom
from medpodium.io.integrity import InflateError
from medpodium.io.volumes import is_volume, read_volume, write_volume

_PNG, _JPEG, _EXIF = b"\x89PNG\r\n\x1a\n", b"\xff\xd8", b"Exif\0\0"
_PNG_NOTES = (b"tEXt", b"zTXt", b"iTXt", b"tIME")
# Segments of EXIF and XMP, of Photoshop, and comments. The scan follows the last segment.
_JPEG_NOTES, _JPEG_SCAN = (0xE1, 0xED, 0xFE), 0xDA
_NIFTI_HEADER_BYTES = 348
_NIFTI_NOTES = (slice(14, 32), slice(148, 252), slice(328, 344))  # all the fields of free text
_DICOM_NOTES = ("PN", "LO", "SH", "LT", "ST", "UT", "UC", "DA", "DT", "TM")
_DICOM_PIXEL_GROUP = 0x0028


def blind_suffix(image: Path) -> str:
    return ".dcm" if is_dicom(image) else image.name[len(stem(image.name)) :].lower()


def copy_blind(image: Path, copy: Path) -> None:
    """A volume's copy may be named for another format, and is then written in that one."""
    suffix = blind_suffix(image)
    if suffix == ".dcm":
        _copy_dicom(image, copy)
    elif suffix.startswith(".nii"):
        _copy_nifti(image, copy)
    elif is_volume(image):
        volume = read_volume(image)
        write_volume(copy, volume.voxels, volume.grid)
    elif suffix in (".png", ".jpg", ".jpeg"):
        decode_picture(image)  # what follows takes a whole file for granted
        data = image.read_bytes()
        copy.write_bytes((_bare_jpeg if data.startswith(_JPEG) else _bare_png)(data, image))
    else:
        shutil.copyfile(image, copy)


def _bare_png(data: bytes, image: Path) -> bytes:
    if not data.startswith(_PNG):
        return data
    kept, at = [_PNG], len(_PNG)
    while kept[-1][4:8] != b"IEND":
        chunk = data[at : at + 12 + int.from_bytes(data[at : at + 4])]
        if chunk[4:8] == b"eXIf":
            body = b"eXIf" + _orientation(image).removeprefix(_EXIF)
            kept.append((len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4))
        elif chunk[4:8] not in _PNG_NOTES:
            kept.append(chunk)
        at += len(chunk)
    return b"".join(kept)


def _bare_jpeg(data: bytes, image: Path) -> bytes:
    kept, at = [_JPEG], len(_JPEG)
    while data[at] == 0xFF and data[at + 1] not in (_JPEG_SCAN, 0xFF):
        segment = data[at : at + 2 + int.from_bytes(data[at + 2 : at + 4])]
        if segment[1] not in _JPEG_NOTES:
            kept.append(segment)
        elif segment[4:].startswith(_EXIF):
            body = _orientation(image)
            kept.append(segment[:2] + (len(body) + 2).to_bytes(2) + body)
        at += len(segment)
    return b"".join([*kept, data[at:]])


def _orientation(image: Path) -> bytes:
    """Of all EXIF data, only how the picture is turned."""
    exif = Image.Exif()
    with Image.open(image) as picture:
        exif[ExifTags.Base.Orientation] = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return exif.tobytes()


def _copy_nifti(image: Path, copy: Path) -> None:
    """Packed anew, since gzip keeps the file's first name too."""
    try:
        data = image.read_bytes()
        content = bytearray(igzip.decompress(data) if image.suffix.lower() == ".gz" else data)
    except (igzip.BadGzipFile, InflateError, EOFError) as error:
        raise FileError(image, "is cut short or damaged") from error
    if content[_NIFTI_HEADER_BYTES - 4 : _NIFTI_HEADER_BYTES] == b"n+1\0":
        for field in _NIFTI_NOTES:
            content[field] = bytes(field.stop - field.start)
    copy.write_bytes(igzip.compress(content, 1, mtime=0) if copy.suffix == ".gz" else content)


def _copy_dicom(image: Path, copy: Path) -> None:
    import pydicom  # slow to import

    try:
        dataset = pydicom.dcmread(image)
        dataset.remove_private_tags()
        for element in dataset.iterall():
            if element.VR in _DICOM_NOTES and element.tag.group != _DICOM_PIXEL_GROUP:
                element.clear()
    except Exception as error:  # pydicom raises many kinds
        raise FileError(image, "is cut short or damaged") from error
    dataset.save_as(copy)
