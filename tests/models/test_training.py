from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from medpodium.config.recipes import Recipe
from medpodium.config.tasks import Classification
from medpodium.models.objectives import Classify
from medpodium.models.samples import Fetcher, Samples
from medpodium.models.schedules import rate_share
from medpodium.models.training import Loop

CPU = torch.device("cpu")
STEADY = Recipe(epochs=4, batch_size=4, learning_rate=0.1)
LABELS = np.array([0] * 7 + [1] * 2)


def loop(network, recipe, validates=True):
    """Each case's input is its own number."""
    samples = Samples(lambda row: np.float32([row]), LABELS)
    objective = Classify(Classification(classes=["a", "b"]))
    return Loop(
        network, None, objective, samples, samples if validates else None, recipe, 2, CPU, [0]
    )


@pytest.mark.parametrize(("balance", "rare"), [("none", [1, 1]), ("resample", [3, 4])])
def test_an_epoch_shows_each_case_once_and_tops_up_the_rarer_class(tmp_path, balance, rare):
    network, shown = nn.Linear(1, 2), Counter()
    network.register_forward_pre_hook(lambda _, inputs: shown.update(inputs[0].flatten().tolist()))
    loop(network, replace(STEADY, epochs=1, balance=balance), False).run(tmp_path / "state")
    assert [shown[row] for row in range(7)] == [1] * 7
    assert sorted([shown[7], shown[8]]) == rare


@pytest.mark.parametrize(
    ("keep", "after", "epoch"),
    [("loss", 0, 1), ("score", 0, 3), ("last", 0, 4), ("loss", 0.25, 3), ("score", 0.75, 4)],
)
def test_the_weights_are_those_of_the_epoch_that_the_recipe_asks_for(tmp_path, keep, after, epoch):
    figures = iter([(0.2, 0.5), (0.4, 0.9), (0.3, 0.9), (0.5, 0.6)])
    network, weights = nn.Linear(1, 2), []

    def validate(samples):
        weights.append(network.weight.clone())
        return dict(zip(["validation_loss", "validation_score"], next(figures), strict=True))

    training = loop(network, replace(STEADY, keep=keep, keep_after=after))
    training._validate = validate
    curve = training.run(tmp_path / "state")
    assert [row["epoch"] for row in curve if row["kept"]] == [epoch]
    assert [network.weight.equal(each) for each in weights] == [n == epoch for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("optimiser", "reference"),
    [
        ("adam", lambda weights: torch.optim.Adam(weights, 0.1, weight_decay=0.5)),
        ("adamw", lambda weights: torch.optim.AdamW(weights, 0.1, weight_decay=0.5)),
        ("sgd", lambda weights: torch.optim.SGD(weights, 0.1, 0.9, weight_decay=0.5)),
    ],
)
def test_whole_batches_end_where_a_textbook_loop_does(tmp_path, optimiser, reference):
    ours, theirs = nn.Linear(1, 2), nn.Linear(1, 2)
    theirs.load_state_dict(ours.state_dict())
    recipe = replace(STEADY, batch_size=9, optimiser=optimiser, weight_decay=0.5, keep="last")
    curve = loop(ours, recipe).run(tmp_path / "state")
    stepper, inputs = reference(theirs.parameters()), torch.arange(9.0)[:, None]
    for _ in range(4):
        stepper.zero_grad()
        nn.functional.cross_entropy(theirs(inputs), torch.tensor(LABELS)).backward()
        stepper.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-4)
    accuracy = (theirs(inputs).argmax(1).numpy() == LABELS).mean()
    assert curve[-1]["validation_score"] == pytest.approx(accuracy)


@given(st.lists(st.sampled_from([1, 1, 1, 1, 0.99995, 0.9, 0.5]), min_size=12, max_size=40))
def test_plateaus_cut_the_rate_as_torch_does(losses):
    optimiser = torch.optim.SGD([torch.zeros(1)], 1)
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
    for loss in losses:
        scheduler.step(loss)
    assert rate_share("plateau", 0.5, losses) == pytest.approx(optimiser.param_groups[0]["lr"])


def test_fetching_keeps_the_order_and_runs_only_a_little_ahead():
    asked = []
    wanted = (asked.append(number) or number for number in range(50))
    for number, fetched in enumerate(Fetcher(CPU).ahead(str, wanted)):
        assert fetched == str(number)
        assert min(number + 1, 49) <= asked[-1] <= number + 5
