import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from medpodium.preprocess.window import Window


@given(st.integers(0, 999), st.sampled_from([2, 3]))
def test_maps_go_back_as_scipy_would_enlarge_them(seed, axes):
    rng = np.random.default_rng(seed)
    source, start, sides = (rng.integers(*ends, axes) for ends in [(9, 20), (-3, 4), (8, 18)])
    order, flipped = rng.permutation(axes), np.flatnonzero(rng.integers(2, size=axes))
    window = Window(source, start, start + sides, 1, order.tolist(), flipped.tolist())
    maps = rng.random((3, *rng.integers(2, 8, axes)), np.float32)

    expected = np.zeros((3, *source + 30))
    for own, canvas in zip(maps, expected, strict=True):
        back = np.flip(own, tuple(flipped)).transpose(np.argsort(order))
        large = ndimage.zoom(back, sides / back.shape, order=1, mode="nearest", grid_mode=True)
        canvas[tuple(map(slice, start + 5, start + 5 + sides))] = large
    expected = expected[:, *map(slice, [5] * axes, source + 5)]

    assert window.spread(maps[1]) == pytest.approx(expected[1], abs=1e-5)
    assert window.highest(maps[1]) == pytest.approx(expected[1].max(), abs=1e-5)
    labels, ordered = np.array([0, 7, 300]), np.sort(expected, axis=0)
    is_clear = (ordered[2] - ordered[1] > 1e-4) | (ordered[2] == 0)
    assert (window.paste(maps, labels) == labels[expected.argmax(0)])[is_clear].all()
