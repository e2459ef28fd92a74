from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from medpodium.audit.candidates import NEAREST, find_candidates, mirrored, signatures


def candidates(signed, least):
    with ThreadPoolExecutor(2) as pool:
        return find_candidates(signed, least, pool)


@pytest.mark.parametrize("shape", [(1, 32, 32), (3, 32, 32), (1, 16, 16, 16)])
def test_every_mirror_image_is_found_and_turned_back(shape):
    sketch = np.random.default_rng(0).standard_normal(shape, np.float32)
    for bits in range(2 ** (len(shape) - 1)):
        pair = np.stack([sketch, mirrored(sketch, bits)])
        assert candidates(signatures(pair), 0.99).tolist() == [[1, 0, bits]]


@pytest.mark.parametrize("least", [0, 0.7])
def test_blocks_give_what_whole_numbers_give_at_once_ties_included(least):
    rng = np.random.default_rng(0)
    whole = rng.integers(-800, 800, (700, 4, 4))[rng.integers(700, size=1300)]
    products = np.einsum("ipc,jpc->pij", whole, whole)
    bounds = products[0] + np.abs(products[1:]).sum(axis=0)
    expected = [
        [image, earlier]
        for image, own in enumerate(bounds)
        for earlier in np.argsort(-own[:image], kind="stable")[:NEAREST]
        if own[earlier] > least * 2048**2
    ]
    assert len(expected) > 500
    assert candidates(whole.astype(np.float32), least)[:, :2].tolist() == expected
