from functools import cache

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

from medpodium.audit.search import search_images
from medpodium.io.grids import Grid
from medpodium.io.volumes import write_volume
from medpodium.phantoms.chest import draw_chest
from medpodium.phantoms.eye import Finding, draw_eye
from support import screens
from support.auditing import audited, row, searched
from support.copies import altered_picture, trimmed


@cache
def chest(number):
    return draw_chest(np.random.default_rng(number), (160, 160), infected=False)[0]


def saved(folder, pictures):
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)
    return [folder / f"{name}.png" for name in pictures]


def save_clip(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 10, {"flags": "+qscale", "qmax": "4"})
        stream.height, stream.width = frames.shape[1:]
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(np.dstack([pixels] * 3), format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("modality", ["xray", "photo"])
def test_altered_copies_are_found_and_no_other_chest(tmp_path, modality):
    rng = np.random.default_rng(11)
    pictures = {f"a{n}": chest(n) for n in range(12)}
    pictures |= {f"b{n}": altered_picture(rng, chest(n)) for n in range(6)}
    pictures |= {"b6": chest(6)[::-1], "b7": chest(7).astype(np.uint16) * 16}
    pictures["b8"] = np.dstack([chest(8)] * 3)
    found = searched(saved(tmp_path, pictures), modality, tmp_path / "store")
    assert found == ({(f"a{n}", f"b{n}") for n in range(9)}, {})


def test_many_copies_of_one_picture_are_one_group(tmp_path):
    rng = np.random.default_rng(12)
    versions = [altered_picture(rng, chest(0)) for _ in range(2)]
    pictures = {f"c{n:02}": versions[n % 2] for n in range(16)}
    pairs, _ = searched(saved(tmp_path, pictures), "xray", tmp_path / "store")
    cases, _ = audited([row(name, "test") for name in pictures], pairs)
    assert set(cases["group"]) == {"c00"}


@pytest.mark.parametrize("modality", ["xray", "photo", "fundus"])
def test_images_with_nothing_in_them_match_nothing(tmp_path, modality):
    rng, pictures = np.random.default_rng(0), {}
    for n in range(2):
        noisy = rng.normal(20, 2, (224, 224)).astype(np.uint8)
        captioned = np.full((224, 224), n, np.uint8)
        for pixels in (noisy, captioned):
            cv2.putText(pixels, "PORTABLE", (30, 60), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
        pictures |= {
            f"flat{n}": np.full((50, 1 + n), 255 * n, np.uint8),
            f"faint{n}": rng.integers(2, size=(224, 224), dtype=np.uint8),
            f"ramp{n}": np.tile(np.arange(n, 224 + n, dtype=np.uint8), (224, 1)),
            f"noisy{n}": noisy,
            f"caption{n}": captioned,
        }
    pairs, faults = searched(saved(tmp_path, pictures), modality, tmp_path / "store")
    assert pairs == set()
    assert [faults[name] for name in ("flat0", "flat1", "faint0")] == ["blank_image"] * 3
    assert faults["caption0"] == "plain_image"


def test_different_scans_in_one_screen_are_no_copies(tmp_path):
    screen = np.zeros((480, 480), np.uint8)
    for y in range(20, 480, 24):
        cv2.putText(screen, f"GAIN {y} dB  MI 0.{y}  " * 3, (4, y), 0, 0.6, 230)
    pictures = {}
    for n, scan in enumerate(np.random.default_rng(0).integers(256, size=(3, 24, 24), dtype="B")):
        screen[160:320, 160:320] = cv2.resize(scan, (160, 160))
        pictures[f"a{n}"] = screen.copy()
    pictures["b0"] = pictures["a0"][5:, :-8]
    assert searched(saved(tmp_path, pictures), "xray", tmp_path / "store") == ({("a0", "b0")}, {})


@pytest.mark.parametrize(
    ("modality", "suffix"), [("xray", "png"), ("ultrasound", "mp4"), ("volume", "nii.gz")]
)
def test_broken_files_are_faults_and_no_files_are_fine(tmp_path, modality, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in ("empty", "text", "gone")]
    paths[0].touch()
    paths[1].write_text("Access denied")
    faults = dict.fromkeys(["empty", "text", "gone"], "unreadable_image")
    assert searched(paths, modality, tmp_path / "store") == (set(), faults)
    assert searched([], modality, tmp_path / "store") == (set(), {})


def test_a_clip_is_found_again_trimmed_in_time_and_space(tmp_path):
    rng = np.random.default_rng(13)
    clips = {f"a{n}": draw_eye(rng, (34, 96, 96), Finding.NORMAL) for n in range(3)}
    copy = (clips["a0"][1:, 2:, :-3, None][:, :, ::-1] * 0.8 + 10).astype(np.uint8)
    clips["b0"] = np.stack([cv2.resize(frame, (128, 128)) for frame in copy])
    clips |= {"still": clips["a1"][:1, :, 20:], "black": np.zeros((3, 32, 32), np.uint8)}
    paths = [save_clip(tmp_path / f"{name}.mp4", frames) for name, frames in clips.items()]
    found = searched(paths, "ultrasound", tmp_path / "store")
    assert found == ({("a0", "b0")}, {"black": "blank_image"})


def test_eyes_in_one_scanners_screen_are_told_apart_and_their_copies_found(tmp_path):
    rng = np.random.default_rng(16)
    eyes = [draw_eye(rng, (6, 96, 76), Finding.NORMAL)[..., None].repeat(3, 3) for _ in range(6)]
    shown = [screens.on_screen(np.random.default_rng(11), eye)[0] for eye in eyes]
    clips = {f"a{n}": clip[:, ::2, ::2, 1] for n, clip in enumerate(shown)}
    clips["b0"] = (clips["a0"][:, 4:, :-6][:, :, ::-1] * 0.8 + 10).astype(np.uint8)
    clips["b1"] = screens.on_screen(rng, eyes[1])[0][:, ::2, ::2, 1]  # another scanner's screen
    clips["b2"] = eyes[2][..., 1]  # cropped
    paths = [save_clip(tmp_path / f"{name}.mp4", frames) for name, frames in clips.items()]
    found = searched(paths, "ultrasound", tmp_path / "store")
    assert found == ({(f"a{n}", f"b{n}") for n in range(3)}, {})


def test_a_volume_is_found_again_on_another_grid(tmp_path):
    rng = np.random.default_rng(14)
    ball = np.linalg.norm(np.indices((56, 56, 56)) - 27.5, axis=0) < 26
    one, other = (ball * ndimage.gaussian_filter(rng.random(ball.shape), 2) for _ in range(2))
    one, other = ((each - 0.45).clip(0) for each in (one, other))
    copy = ndimage.zoom(trimmed(rng, one, (0, 1, 2))[::-1], 1.3, order=1) * 900 - 1000
    volumes = {"a": one, "b": np.pad(copy, 9, constant_values=-1000).T, "c": other, "d": one * 0}
    for name, voxels in volumes.items():
        axes = tuple(np.eye(3)[:: -1 if name == "b" else 1].ravel())
        grid = Grid(voxels.shape, (1, 1, 1), (0, 0, 0), axes)
        write_volume(tmp_path / f"{name}.nii", voxels.astype(np.float32), grid)
    found = searched(list(tmp_path.glob("*.nii")), "volume", tmp_path / "store")
    assert found == ({("a", "b")}, {"d": "blank_image"})


def test_only_new_images_are_decoded_and_old_sketches_are_cleared(tmp_path):
    store = tmp_path / "store"
    paths = saved(tmp_path, {"a": chest(0), "b": chest(1), "c": chest(0)[:, ::-1]})
    searched(paths[:2], "xray", store)
    paths[0].unlink()
    assert searched(paths[::2], "xray", store) == ({("a", "c")}, {})
    assert len(list(store.iterdir())) == 2


def test_a_sketch_that_is_cut_short_is_made_again(tmp_path):
    paths = saved(tmp_path, {"a": chest(0), "b": chest(0)[:, ::-1]})
    searched(paths, "xray", tmp_path / "store")
    next((tmp_path / "store").iterdir()).write_bytes(b"")
    assert searched(paths, "xray", tmp_path / "store") == ({("a", "b")}, {})


def test_cores_row_order_and_kept_sketches_change_no_byte(tmp_path):
    rng = np.random.default_rng(15)
    pictures = {f"c{n}": altered_picture(rng, chest(n % 12)) for n in range(48)}
    images = [path.name for path in saved(tmp_path, pictures)]
    inventory = pd.DataFrame({"image": images, "image_digest": list(pictures)})
    tables = [
        search_images(rows, tmp_path, tmp_path / store, "xray", "", cores)[0].to_csv(index=False)
        for rows, store, cores in [
            (inventory, "a", 1),
            (inventory[::-1], "b", 3),
            (inventory, "a", 2),
        ]
    ]
    assert tables[0].count("\n") > 36
    assert len(set(tables)) == 1
