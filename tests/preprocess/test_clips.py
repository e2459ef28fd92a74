import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from medpodium.io.errors import FileError
from medpodium.preprocess.clips import prepare_clip
from support.dicoms import dataset, saved
from support.screens import decoded, save_clip


def by_the_recipe(frames, size):
    """ERDES's steps, one by one, with torch's interpolation."""
    clip = torch.from_numpy(np.stack([frame @ np.ones(3) / 3 for frame in frames]))
    below, right = (max(clip.shape[1:]) - side for side in clip.shape[1:])
    clip = functional.pad(clip, [right // 2, right - right // 2, below // 2, below - below // 2])
    return functional.interpolate(clip[None, None], size, mode="trilinear")[0].numpy() / 255


def save_lossless(path, frames):
    return save_clip(path, frames, "ffv1", "bgr0")


@pytest.mark.parametrize("shape", [(3, 20, 33), (40, 51, 18), (1, 9, 9), (12, 16, 16)])
def test_a_clip_equals_the_recipe(tmp_path, shape):
    frames = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    save_lossless(tmp_path / "a: b.avi", frames)
    values = prepare_clip(tmp_path / "a: b.avi", [12, 16, 16]).values
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, by_the_recipe(frames, [12, 16, 16]), atol=1e-6)


def test_a_real_clip_equals_the_recipe_at_the_official_size(samples):
    path = samples / "ultrasound/panel1.mp4"
    expected = by_the_recipe(decoded(path), [96, 128, 128])
    np.testing.assert_allclose(prepare_clip(path, [96, 128, 128]).values, expected, atol=1e-6)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"<html>"])
def test_a_broken_clip_is_an_error_and_never_blank_frames(samples, tmp_path, damage):
    (tmp_path / "a.mp4").write_bytes(damage((samples / "ultrasound/panel0.mp4").read_bytes()))
    with pytest.raises(FileError, match="a.mp4"):
        prepare_clip(tmp_path / "a.mp4", [8, 8, 8])


@given(st.tuples(*[st.integers(1, 40)] * 3), st.tuples(*[st.integers(1, 12)] * 3))
def test_a_dicom_clip_of_any_shape_equals_the_recipe(tmp_path_factory, shape, size):
    frames = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    header = dataset(frames if len(frames) > 1 else frames[0], "RGB")
    values = prepare_clip(saved(tmp_path_factory.getbasetemp() / "a.dcm", header), size).values
    np.testing.assert_allclose(values, by_the_recipe(frames, size), atol=2e-6)


@pytest.mark.parametrize(
    ("box", "margins"),
    [((30, 2, 43, 35), [(7, 8), (17, 18)]), ((0, 24, 32, 40), [(8, 8), (0, 0)])],
)
def test_a_box_is_padded_with_black_to_a_side_that_divides_by_16(tmp_path, box, margins):
    frames = np.random.default_rng(0).integers(1, 256, (5, 40, 50, 3), np.uint8)
    x0, y0, x1, y1 = box
    released = np.pad(frames[:, y0:y1, x0:x1], [(0, 0), *margins, (0, 0)])
    prepared = prepare_clip(save_lossless(tmp_path / "a.avi", frames), [4, 20, 20], box)
    np.testing.assert_allclose(prepared.values, by_the_recipe(released, [4, 20, 20]), atol=1e-6)
    assert prepared.crop.window.shape == released.shape[1:3]
    assert (prepared.crop.start, prepared.crop.stop) == ([y0, x0], [y1, x1])


def test_memory_does_not_grow_with_the_length(tmp_path):
    peaks = []
    for length in (8, 400):
        path = save_lossless(tmp_path / "a.avi", np.zeros((length, 16, 16, 3), np.uint8))
        tracemalloc.start()
        prepare_clip(path, [8, 64, 64])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
