"""Scanner screens for real clips. They share no code with those that the detector learns from."""

import av
import cv2
import numpy as np


def decoded(path):
    with av.open(path) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def save_clip(path, frames, codec="libx264", pixels="yuv420p", **options):
    """Write RGB frames, which may come one at a time."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, {"threads": "1", **options})
        stream.pix_fmt = pixels
        for number, rgb in enumerate(frames):
            if number == 0:
                stream.height, stream.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    return path


def without_padding(frames):
    lit = frames.max(axis=(0, 3)) > 16
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > 0.05) for axis in (1, 0))
    return frames[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def on_screen(rng, frames):
    """RGB frames within a coloured screen that has a running clock, and their box there."""
    height, width = [(360, 480), (360, 640), (384, 512), (360, 576)][rng.integers(4)]
    tall = round(height * rng.uniform(0.55, 0.85))
    wide = round(tall * frames.shape[2] / frames.shape[1])
    x0, y0 = rng.integers(85, width - wide - 60), rng.integers(30, height - tall - 5)
    screen = np.zeros((height, width, 3), np.uint8)
    screen[:26] = rng.integers(20, 120, 3)
    screen[26:, :75] = rng.integers(0, 60, 3) * rng.integers(2)
    screen[60:188, -24:-12] = np.arange(255, 0, -2)[:, None, None]
    screen[y0 : y0 + tall : tall // 8, x0 + wide + 8 : x0 + wide + 16] = 255
    cv2.putText(screen, "PHANTOM 0042   Ophthalmic", (8, 18), 0, 0.5, (255, 255, 255))
    for row in range(50, height - 20, 22):
        cv2.putText(screen, f"Gn {row} dB", (4, row), 0, 0.38, (240, 220, 90))
    clip = np.stack([screen] * len(frames))
    for number, (shown, frame) in enumerate(zip(clip, frames, strict=True)):
        shown[y0 : y0 + tall, x0 : x0 + wide] = cv2.resize(frame, (wide, tall), None, 0, 0, 3)
        cv2.putText(shown, f"10:41:{number * 7 % 60:02}", (width - 90, 18), 0, 0.5, (255,) * 3)
    return clip, (x0, y0, x0 + wide, y0 + tall)


def iou(box, other):
    def area(x0, y0, x1, y1):
        return max(x1 - x0, 0) * max(y1 - y0, 0)

    shared = area(*np.maximum(box[:2], other[:2]), *np.minimum(box[2:], other[2:]))
    return shared / (area(*box) + area(*other) - shared)
