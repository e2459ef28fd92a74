import base64
import io

import numpy as np
import pytest
from PIL import Image

from medpodium.io.grids import Grid, Volume
from medpodium.report.pictures import overlays, probability_map

ORANGE_ON_BLACK = (115, 80, 0)  # half of #e69f00


def pixels(panel):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(panel.address.partition(",")[2]))))


def test_a_volume_shows_the_slice_that_differs_on_the_reference_s_grid():
    true = np.zeros((5, 4, 4), np.uint8)
    true[0], true[3, :2, :2] = 1, 1
    predicted = true.copy()
    predicted[3, 2:, 2:] = 1
    grid = Grid(true.shape, (1, 1, 2))
    # The same voxels, stored from the last slice to the first.
    turned = Grid(true.shape, (1, 1, 2), (0, 0, 4), (1, 0, 0, 0, 1, 0, 0, 0, -1))
    panels = overlays(None, Volume(true, grid), Volume(predicted[::-1], turned), [1])
    left, right = map(pixels, panels)
    assert left.shape == (128, 256, 3)
    assert left[32, 64] == pytest.approx(ORANGE_ON_BLACK, abs=4)
    assert left[96, 192].max() < 4
    assert right[96, 192] == pytest.approx(ORANGE_ON_BLACK, abs=4)
    assert right[32, 192].max() < 4


def test_a_picture_is_stretched_onto_its_mask():
    mask = Volume(np.zeros((4, 4), np.uint8), Grid((4, 4)))
    image = Volume(np.full((10, 30, 3), 200, np.uint8), Grid((10, 30)))
    left = pixels(overlays(image, mask, mask, [1])[0])
    assert left.shape == (256, 256, 3)
    assert left.mean() == pytest.approx(200, abs=1)


def test_a_map_has_the_hue_of_the_probability_and_the_brightness_of_the_picture():
    chances = np.tile(np.repeat(np.float32([0, 0.125, 0.625, 1]), 64), (256, 1))
    shades = np.broadcast_to(np.repeat(np.uint8([255, 0]), 128)[:, None, None], (256, 256, 3))
    picture = pixels(probability_map(Volume(shades.copy(), Grid((256, 256))), chances))
    bright = np.array([[255, 255, 255], [0, 0, 255], [255, 255, 0], [255, 0, 0]])
    np.testing.assert_allclose(picture[64, 32::64], bright, atol=4)
    np.testing.assert_allclose(picture[192, 32::64], bright / 255 * [[0], [80], [80], [80]], atol=4)
