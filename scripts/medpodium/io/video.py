"""Video clips, one frame at a time."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from medpodium.io.errors import FileError

MOST_FRAMES = 20_000


def read_frames(path: Path) -> Iterator[np.ndarray]:
    """Eight-bit RGB frames, all of the first one's size. The header's count is not trusted."""
    count = 0
    try:
        # An open file keeps FFmpeg from taking part of the name for a protocol.
        with path.open("rb") as file, av.open(file, "r") as container:
            if not container.streams.video:
                raise FileError(path, "holds no video")
            stream = container.streams.video[0]
            # Left to itself, the decoder paints over damage.
            stream.codec_context.options = {"err_detect": "explode"}
            width, height = stream.codec_context.width, stream.codec_context.height
            for count, frame in enumerate(container.decode(stream), 1):
                if count > MOST_FRAMES:
                    raise FileError(path, f"is over the limit of {MOST_FRAMES:,} frames")
                yield frame.to_ndarray(format="rgb24", width=width, height=height)
    except (av.FFmpegError, OSError) as error:
        raise FileError(path, f"cannot be decoded: {error.strerror}") from error
    if not count:
        raise FileError(path, "has no frame that decodes")
