import numpy as np
import pytest

from medpodium.io import video
from medpodium.io.errors import FileError
from medpodium.io.video import read_frames, spread_frames, through_clip
from support.screens import save_clip


def counting(path, length, codec="ffv1", pixels="bgr0"):
    """A clip whose frames show their own number."""
    return save_clip(
        path, (np.full((16, 16, 3), n, np.uint8) for n in range(length)), codec, pixels
    )


def numbers(count, frames):
    return count, [int(frame()[0, 0, 0]) for frame in frames]


@pytest.mark.parametrize("stated", [0, 1, 3, 500])
def test_the_frames_count_and_not_the_headers_number(tmp_path, stated):
    data = bytearray(counting(tmp_path / "é à.avi", 3).read_bytes())
    for chunk, offset in ((b"avih", 24), (b"strh", 40)):  # AVI states the length twice
        at = data.index(chunk) + offset
        assert data[at] == 3
        data[at : at + 4] = stated.to_bytes(4, "little")
    (tmp_path / "é à.avi").write_bytes(data)
    assert through_clip(tmp_path / "é à.avi", numbers) == (3, [0, 1, 2])


@pytest.mark.parametrize("guess", [1, 4, 6, 50])
def test_a_wrong_guess_of_the_length_changes_nothing(tmp_path, monkeypatch, guess):
    monkeypatch.setattr(video, "_guess_count", lambda path: guess)
    assert through_clip(counting(tmp_path / "a.avi", 5), numbers) == (5, [0, 1, 2, 3, 4])


def test_an_ordinary_clip_is_decoded_once(tmp_path):
    counts = []
    through_clip(
        counting(tmp_path / "a.mp4", 30, "libx264", "yuv420p"), lambda n, _: counts.append(n)
    )
    assert counts == [30]


@pytest.mark.parametrize(("length", "expected"), [(30, [5, 15, 25]), (2, [0, 1])])
def test_frames_are_spread_evenly(tmp_path, length, expected):
    path = counting(tmp_path / "a.avi", length)
    assert spread_frames(path, 3, lambda rgb: rgb[0, 0, 0]) == expected


def test_damage_after_the_frames_in_use_is_still_reported(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(12, 32, 32, 3), dtype=np.uint8)
    data = bytearray(save_clip(tmp_path / "a.mp4", noise).read_bytes())
    end = data.index(b"moov") - 4
    data[end - 1500 : end] = b"\xff" * 1500
    (tmp_path / "a.mp4").write_bytes(data)
    assert next(read_frames(tmp_path / "a.mp4")).any()
    with pytest.raises(FileError, match="cannot be decoded"):
        through_clip(tmp_path / "a.mp4", lambda count, frames: next(frames)())


def test_a_clip_over_the_limit_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MOST_FRAMES", 4)
    with pytest.raises(FileError, match="limit of 4 frames"):
        through_clip(counting(tmp_path / "a.avi", 5), lambda *_: pytest.fail("it was begun"))
