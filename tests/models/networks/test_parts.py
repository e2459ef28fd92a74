import torch
from hypothesis import given
from hypothesis import strategies as st

from medpodium.models.networks.parts import Padding, crop_to, two_logits


@given(st.lists(st.integers(1, 40), min_size=2, max_size=3), st.sampled_from([1, 8]))
def test_padding_adds_zeros_at_the_far_ends_alone(size, multiple):
    inputs = torch.rand(1, 1, *size) + 1
    padded = Padding(8, multiple)(inputs)
    sides = padded.shape[2:]
    assert crop_to(padded, size).equal(inputs)
    assert padded.count_nonzero() == inputs.numel()
    assert min(sides) >= 8 and max(sides) >= 16
    assert not any(side % multiple for side in sides)
    assert Padding(8, multiple)(padded) is padded


def test_two_logits_give_the_sigmoid():
    logits = torch.linspace(-9, 9, 7)[:, None]
    torch.testing.assert_close(two_logits(logits).softmax(1)[:, 1:], logits.sigmoid())
