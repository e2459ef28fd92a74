"""Video and DICOM clips, one frame at a time. No header's count of frames is trusted."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import TypeVar

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from medpodium.io.dicom import Dicom
from medpodium.io.errors import FileError
from medpodium.io.images import MOST_PIXELS, is_dicom

MOST_FRAMES = 20_000
MOST_SIDE = 8192

Frame = Callable[[], np.ndarray]  # gives eight-bit RGB, so that a frame passed over costs less
Result = TypeVar("Result")


def read_frames(path: Path) -> Iterator[np.ndarray]:
    """Eight-bit RGB frames, all of the first one's size."""
    return (frame() for frame in _frames(path))


def through_clip(path: Path, work: Callable[[int, Iterator[Frame]], Result]) -> Result:
    """What `work` makes of the number of frames, and of the frames as they decode.

    That number is known only at the end. So `work` first gets a guess, and at most so many frames,
    and runs again if the guess was wrong. Either way, the whole clip is checked for damage.
    """
    guess, numbers = _guess_count(path), count()
    frames = (frame for frame, _ in zip(_frames(path), numbers, strict=False))
    result = work(guess, islice(frames, guess))
    deque(frames, maxlen=0)
    decoded = next(numbers)
    return result if decoded == guess else work(decoded, _frames(path))


def spread(total: int, most: int) -> set[int]:
    """The middle frame of each of `most` equal stretches of a clip, which may be every frame."""
    return {int((stretch + 0.5) * total / most) for stretch in range(most)}


def spread_frames(path: Path, most: int, use: Callable[[np.ndarray], Result]) -> list[Result]:
    """What `use` makes of those frames."""

    def pick(total: int, frames: Iterator[Frame]) -> list[Result]:
        wanted = spread(total, most)
        return [use(frame()) for number, frame in enumerate(frames) if number in wanted]

    return through_clip(path, pick)


def _guess_count(path: Path) -> int:
    """Most often each packet is a frame, and counting them takes no decoding."""
    if is_dicom(path):
        packets = Dicom(path).count
    else:
        with _opened(path) as container:
            filled = (packet for packet in container.demux(video=0) if packet.size)
            packets = sum(not packet.is_discard for packet in islice(filled, 2 * MOST_FRAMES))
    _require_short(path, packets)
    return max(packets, 1)


def _frames(path: Path) -> Iterator[Frame]:
    number = 0
    for number, frame in enumerate(_dicom(path) if is_dicom(path) else _video(path), 1):
        _require_short(path, number)
        yield frame
    if not number:
        raise FileError(path, "has no frame that decodes")


def _require_short(path: Path, frames: int) -> None:
    if frames > MOST_FRAMES:
        raise FileError(path, f"is over the limit of {MOST_FRAMES:,} frames")


def _require_small(path: Path, height: int, width: int) -> None:
    if max(height, width) > MOST_SIDE:
        raise FileError(path, f"is over the limit of {MOST_SIDE:,} pixels a side")


def _dicom(path: Path) -> Iterator[Frame]:
    def as_rgb(pixels: np.ndarray) -> np.ndarray:
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)

    dicom = Dicom(path)
    _require_small(path, *dicom.shape)
    return (partial(as_rgb, pixels) for pixels in dicom.frames())


def _video(path: Path) -> Iterator[Frame]:
    converter = VideoReformatter()  # each frame would otherwise set up its own

    def as_rgb(frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
        with _faults(path):
            return converter.reformat(frame, *size, "rgb24", threads=1).to_ndarray()

    with _opened(path) as container:
        decoder, size = container.streams.video[0].codec_context, None
        # Left to itself, the decoder paints over damage.
        decoder.options = {"err_detect": "explode", "max_pixels": str(MOST_PIXELS)}
        decoder.thread_count = 1  # callers share the cores out among clips
        for frame in container.decode(video=0):
            size = size or (frame.width, frame.height)
            yield partial(as_rgb, frame, size)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    # An open file keeps FFmpeg from taking part of the name for a protocol.
    with _faults(path), path.open("rb") as file, av.open(file, "r") as container:
        decoder = container.streams.video[0].codec_context if container.streams.video else None
        if decoder is None:
            raise FileError(path, "holds no video that can be decoded")
        _require_small(path, decoder.height, decoder.width)
        yield container


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise FileError(path, f"cannot be decoded: {error.strerror}") from error
