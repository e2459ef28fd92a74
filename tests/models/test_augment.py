from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from medpodium.config.recipes import PLAIN, Augmentation
from medpodium.models.augment import augment

ALL_MOVES = {"shift": 0.1, "rotate": 30, "scale": 0.2, "stretch": 0.1, "perspective": 0.1}


def changed(inputs, targets=None, seed=0, turning_axes=2, patch=(), **changes):
    recipe = replace(PLAIN, augment=Augmentation(**changes), patch=patch)
    targets = torch.zeros(len(inputs)) if targets is None else targets
    return augment(inputs, targets, recipe, turning_axes, np.random.default_rng(seed))


@given(
    st.integers(0, 999),
    st.sampled_from([(21, 34), (12, 17, 20)]),
    st.sampled_from([{"shift": 0.2}, ALL_MOVES]),
    st.sampled_from([(), (10,)]),
)
def test_a_mask_moves_with_its_picture(seed, size, moves, patch):
    masks = torch.zeros(2, *size, dtype=torch.uint8)
    masks[..., 3:11, 6:15] = 1
    moves = moves | {"flip": ["horizontal", "vertical"]}
    pictures, moved = changed(masks[:, None].float(), masks, seed, len(size), patch, **moves)
    assert moved.shape[1:] == pictures.shape[2:] == (patch * len(size) or size)
    # The nearest pixel has at least an eighth of the weight in an interpolation.
    assert not moved[pictures[:, 0] < 0.12].any()
    assert moved[pictures[:, 0] > 0.88].all()


def test_rotation_is_rigid_on_an_oblong_and_stays_within_its_degrees():
    pictures = torch.zeros(60, 1, 41, 81)
    pictures[..., 19:22, 54:57] = 1  # 15 pixels right of the centre
    turned = changed(pictures, rotate=40)[0][:, 0].numpy()
    rows, columns = np.mgrid[-20:21, -40:41]
    places = (turned * (columns + 1j * rows)).sum((1, 2)) / turned.sum((1, 2))
    assert np.abs(places) == pytest.approx(15, abs=0.1)
    degrees = np.degrees(np.angle(places))
    assert -40.5 < degrees.min() < -30 < 30 < degrees.max() < 40.5


def test_a_clips_frames_turn_together_and_keep_their_times():
    clips = torch.rand(3, 1, 1, 16, 16) * torch.arange(1.0, 5).reshape(4, 1, 1)
    moved = changed(clips, **ALL_MOVES | {"shift": 0})[0]
    assert not torch.allclose(moved, clips, atol=0.1)
    assert torch.allclose(moved[:, :, 3], 4 * moved[:, :, 0], atol=1e-4)


def test_patches_reach_every_place_and_are_the_same_with_a_warp_of_nothing():
    ramp = torch.arange(36.0).reshape(6, 6).expand(200, 1, 6, 6)
    for moves in ({}, {"rotate": 1e-6}):
        patches = changed(ramp, patch=(4,), **moves)[0]
        corners = patches[:, :, :1, :1].round()
        assert set(corners.flatten().tolist()) == {0, 1, 2, 6, 7, 8, 12, 13, 14}
        assert torch.allclose(patches - corners, ramp[..., :4, :4], atol=1e-3)


@given(st.integers(0, 999), st.sampled_from([(3, 100), (2, 3, 100)]))
def test_a_splice_trades_right_halves_with_their_masks(seed, size):
    masks = torch.arange(3).reshape(3, *[1] * len(size)).expand(3, *size)
    pictures, spliced = changed(masks[:, None].float(), masks, seed, len(size), splice=1)
    assert spliced.equal(pictures[:, 0].long())
    assert spliced[..., :42].equal(masks[..., :42])
    assert spliced[..., 58:].equal(masks[[2, 0, 1]][..., 58:])


def test_the_share_of_spliced_batches_is_as_given():
    masks = torch.arange(2).reshape(2, 1, 1).expand(2, 1, 10)
    batches = [changed(masks[:, None].float(), masks, seed, splice=0.25)[1] for seed in range(400)]
    assert 75 < sum(not batch.equal(masks) for batch in batches) < 125  # three deviations


def test_changes_of_light_stay_within_their_shares():
    pictures = torch.tensor([0.25, 0.75]).expand(300, 3, 2, 2)
    gains = changed(pictures, brightness=0.2)[0] / pictures
    assert [gains.min(), gains.max()] == pytest.approx([0.8, 1.2], abs=0.01)
    assert gains[:, 0].equal(gains[:, 2])
    spans = changed(pictures, contrast=0.4)[0].diff()
    assert [spans.min(), spans.max()] == pytest.approx([0.3, 0.7], abs=0.01)
    tinted = changed(pictures, colour=0.1)[0]
    assert not tinted[:, 0].equal(tinted[:, 2])
    noise = changed(pictures, noise=0.3)[0] - pictures
    assert noise.std() == pytest.approx(0.3 / 3**0.5, rel=0.1)
