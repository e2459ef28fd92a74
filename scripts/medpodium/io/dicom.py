"""DICOM pictures and clips, as a viewer shows them."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
from pydicom import Dataset, dcmread, encaps, pixels, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_file_meta_info

from medpodium.io.errors import FileError
from medpodium.io.images import MOST_BYTES, MOST_PIXELS, too_large, white_level

_META_START = 144  # the preamble, the mark, and the element that gives the length of the rest
_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")

Shading = Callable[[np.ndarray], np.ndarray]


class Dicom:
    """One file's frames. Only the header is held in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _faults(path):
            self._deflated = _is_deflated(path)
            self._header = dcmread(path, defer_size=None if self._deflated else 1024)
            self.count = self._count_frames()
            self.shape = self._header.Rows, self._header.Columns

    def frames(self) -> Iterator[np.ndarray]:
        """Eight-bit frames: grey, or with a last axis of red, green and blue."""
        with _faults(self.path):
            if self.count > 1:  # every frame of a clip is shaded alike
                yield from map(self._shading(self._stored()), self._stored())
            else:
                only = next(self._stored())
                yield self._shading([only])(only)

    def _count_frames(self) -> int:
        """The frames that the file holds, which need not be as many as it says."""
        header = self._header
        name = next((name for name in _PIXEL_ELEMENTS if name in header), None)
        if name is None:
            raise FileError(self.path, "is a DICOM file that is cut short or holds no picture")
        if header.Rows * header.Columns > MOST_PIXELS:
            raise too_large(self.path)
        element = cast(RawDataElement, header.get_item(name, keep_deferred=True))
        stated = int(header.get("NumberOfFrames") or 1)
        if self._syntax.is_encapsulated:
            with self.path.open("rb") as file:
                file.seek(element.value_tell)
                offsets = encaps.parse_basic_offsets(file)
                return len(offsets) or min(stated, encaps.parse_fragments(file)[0])
        if not self._deflated and element.value_tell + element.length > self.path.stat().st_size:
            raise FileError(self.path, "is cut short")
        samples = 2 if "422" in header.PhotometricInterpretation else header.SamplesPerPixel
        held = 8 * element.length // (header.Rows * header.Columns * samples * header.BitsAllocated)
        return held if "NumberOfFrames" in header else min(held, 1)

    @cached_property
    def _syntax(self) -> uid.UID:
        return self._header.file_meta.TransferSyntaxUID

    def _stored(self) -> Iterator[np.ndarray]:
        if not self.count:
            raise FileError(self.path, "holds less than one frame")
        # Pillow is the faster with plain JPEG, and refuses a frame that GDCM would fill up.
        plugin = "pillow" if self._syntax == uid.JPEGBaseline8Bit else ""
        source = self._header if self._deflated else self.path
        # Asked for by its index, a frame of JPEG 2000 has a wrongly stated sign put right.
        indices = [0] if self.count == 1 else None
        return pixels.iter_pixels(
            source, indices=indices, number_of_frames=self.count, decoding_plugin=plugin
        )

    def _shading(self, frames: Iterable[np.ndarray]) -> Shading:
        header = self._header
        if header.PhotometricInterpretation == "PALETTE COLOR":
            return lambda frame: _high_bytes(pixels.apply_color_lut(frame, header)[..., :3])
        if header.SamplesPerPixel > 1:  # pydicom has made RGB of any YBR
            spare = max(header.BitsStored - 8, 0)
            return lambda frame: (frame >> spare).astype(np.uint8) if spare else frame
        window = _window(header) or _full_range(header, frames)
        # The two say the same, so a file that has both is still inverted once.
        inverted = header.PhotometricInterpretation == "MONOCHROME1"
        inverted |= header.get("PresentationLUTShape") == "INVERSE"

        def shade(stored: np.ndarray) -> np.ndarray:
            shares = np.nan_to_num(window(pixels.apply_modality_lut(stored, header))).clip(0, 1)
            return np.rint(255 * (1 - shares if inverted else shares)).astype(np.uint8)

        if header.BitsAllocated > 16:
            return shade
        # Shade each value once. The negative ones stand last, where an index finds them.
        values = np.arange(1 << max(header.BitsAllocated, 8))
        if header.PixelRepresentation:
            values[len(values) // 2 :] -= len(values)
        return shade(values).take


def _window(header: Dataset) -> Shading | None:
    """The file's first VOI table or else its first window, as shares of white, if it has one."""
    if tables := header.get("VOILUTSequence"):
        (entries, first, bits), data = tables[0].LUTDescriptor, tables[0].LUTData
        if isinstance(data, bytes):
            data = np.frombuffer(data, "u1" if len(data) == entries else "<u2")
        table = np.divide(data, 2**bits - 1)
        return lambda values: table.take(np.rint(values - first).astype(int), mode="clip")
    if header.get("WindowCenter") is None or not np.ravel(header.get("WindowWidth"))[0]:
        return None
    with np.errstate(over="ignore"):  # pydicom's range depends on the header, so ask it
        black, white = pixels.apply_windowing(np.array([-np.inf, np.inf]), header)
    return lambda values: (pixels.apply_windowing(values, header) - black) / (white - black)


def _full_range(header: Dataset, frames: Iterable[np.ndarray]) -> Shading:
    """Without a window: the stated bits, and where those say nothing, the values in use."""
    bits, is_unsigned = header.get("BitsStored", 32), header.get("PixelRepresentation") == 0
    if is_unsigned and bits < 16:
        ends = np.array([0, 2**bits - 1])
    else:
        ends = np.array([(np.nanmin(frame), np.nanmax(frame)) for frame in frames])
        ends = np.array([0, white_level(ends.max())] if is_unsigned else [ends.min(), ends.max()])
    black, white = sorted(pixels.apply_modality_lut(ends, header).tolist())
    return lambda values: (values.astype(float) - black) / (white - black or 1)


def _high_bytes(colours: np.ndarray) -> np.ndarray:
    return (colours >> 8 * (colours.itemsize - 1)).astype(np.uint8)


def _is_deflated(path: Path) -> bool:
    """pydicom unpacks such a file whole, so one that would fill the memory is refused here."""
    meta = read_file_meta_info(path)
    if meta.TransferSyntaxUID != uid.DeflatedExplicitVRLittleEndian:
        return False
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    with path.open("rb") as file:
        file.seek(_META_START + meta.FileMetaInformationGroupLength)
        while packed := file.read(1 << 14):
            size += len(inflater.decompress(packed))
            if size > MOST_BYTES:
                raise FileError(path, f"unpacks to over the limit of {MOST_BYTES:,} bytes")
    return True


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except Exception as error:  # pydicom and its decoders raise every kind on a damaged file
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise FileError(path, f"cannot be decoded as DICOM: {cause}") from error
