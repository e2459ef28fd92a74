import av
import numpy as np
import pytest
import torch
from torch.nn import functional

from medpodium.io.errors import FileError
from medpodium.preprocess.clips import prepare_clip


def by_the_recipe(frames, size):
    """ERDES's steps, one by one, with torch's interpolation."""
    clip = torch.from_numpy(frames).double().mean(-1)
    below, right = (max(clip.shape[1:]) - side for side in clip.shape[1:])
    clip = functional.pad(clip, [right // 2, right - right // 2, below // 2, below - below // 2])
    return functional.interpolate(clip[None, None], size, mode="trilinear")[0].numpy() / 255


def save_lossless(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate=10)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt = "bgr0"
        for frame in [*(av.VideoFrame.from_ndarray(each, "rgb24") for each in frames), None]:
            container.mux(stream.encode(frame))


@pytest.mark.parametrize("shape", [(3, 20, 33), (40, 51, 18), (1, 9, 9), (12, 16, 16)])
def test_a_clip_equals_the_recipe(tmp_path, shape):
    frames = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    save_lossless(tmp_path / "a: b.avi", frames)
    values = prepare_clip(tmp_path / "a: b.avi", [12, 16, 16]).values
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, by_the_recipe(frames, [12, 16, 16]), atol=1e-6)


def test_a_real_clip_equals_the_recipe_at_the_official_size(samples):
    path = samples / "ultrasound/panel1.mp4"
    with av.open(path) as container:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    expected = by_the_recipe(frames, [96, 128, 128])
    np.testing.assert_allclose(prepare_clip(path, [96, 128, 128]).values, expected, atol=1e-6)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"<html>"])
def test_a_broken_clip_is_an_error_and_never_blank_frames(samples, tmp_path, damage):
    (tmp_path / "a.mp4").write_bytes(damage((samples / "ultrasound/panel0.mp4").read_bytes()))
    with pytest.raises(FileError, match="a.mp4"):
        prepare_clip(tmp_path / "a.mp4", [8, 8, 8])
