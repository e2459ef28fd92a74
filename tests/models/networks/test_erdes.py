import zlib

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save, save_file

from medpodium.config.architectures import ERDES, Architecture
from medpodium.io.errors import FileError, InputError
from medpodium.models.networks.build import Shape, build_network, load_start, start_file
from medpodium.models.networks.erdes import with_our_keys
from support.hub import hub  # noqa: F401

# ruff: noqa: F811


def listed_keys(samples, name):
    table = pd.read_csv(samples / f"erdes_networks/keys/{name}.csv", dtype=str, na_filter=False)
    return {
        row.key: ([*map(int, filter(None, row.shape.split("x")))], row.dtype)
        for row in table.itertuples()
    }


def drawn(key, shape):
    """A tensor of the reference run, by the rule that comes with the expected values."""
    unit = np.random.RandomState(zlib.crc32(key.encode())).uniform(-1, 1, shape)
    last = key.rpartition(".")[2]
    if last == "weight" and len(shape) > 1:
        unit *= np.sqrt(3 / np.prod(shape[1:]))
    elif last in ("weight", "running_var"):
        unit = 1 + 0.2 * unit
    elif last in ("bias", "running_mean"):
        unit *= 0.1
    return torch.from_numpy(unit.astype(np.float32))


def window_index():
    """Swin's table of the relative positions in a window of 7³."""
    places = np.indices((7, 7, 7)).reshape(3, -1)
    depth, height, width = places[:, :, None] - places[:, None] + 6
    return torch.from_numpy(169 * depth + 13 * height + width)


def reference_weights(samples, name):
    return {
        key: drawn(key, shape)
        if kind == "float32"
        else window_index()
        if shape
        else torch.tensor(0)
        for key, (shape, kind) in listed_keys(samples, name).items()
    }


def reference_input(name, shape):
    if name == "noise":
        values = np.random.RandomState(zlib.crc32(b"noise")).uniform(0, 1, shape)
    else:
        *_, depth, row, column = np.indices(shape)
        values = ((depth + 2 * row + 3 * column) % 31 / 30) ** 3
    return torch.from_numpy(values.astype(np.float32))


@pytest.mark.slow
@pytest.mark.parametrize("name", ERDES)
def test_a_published_file_gives_the_authors_outputs(samples, tmp_path, name):
    rows = pd.read_csv(samples / "erdes_networks/expected.csv").query("name == @name")
    shape = [int(side) for side in rows["input_shape"].iloc[0].split("x")]
    file = tmp_path / "model.safetensors"
    save_file(reference_weights(samples, name), file)
    design = Architecture(baseline=name, weights=str(file))
    network = build_network(design, Shape(shape[2:], 1, 2, "classification")).eval()
    load_start(network, design, file)
    file.unlink()
    assert len(rows) == 2
    for row in rows.to_dict("records"):
        with torch.no_grad():
            features = network.features(reference_input(row["input"], shape))
            given = [*network.head(features)[0], *features[0, :8]]
        expected = [0, row["logit"], *(row[f"feature_{number}"] for number in range(8))]
        np.testing.assert_allclose(given, expected, rtol=0, atol=2e-5)


VARIANTS = {
    "in Lightning's module": lambda key: f"net.{key}",
    "bare": lambda key: key.removeprefix("model.").removeprefix("enc.").removeprefix("cls."),
    "bare in Lightning's module": lambda key: f"net.{VARIANTS['bare'](key)}",
}


@pytest.mark.parametrize("name", ERDES)
def test_every_layout_of_keys_names_the_same_tensors(samples, name):
    listed = {key: key for key in listed_keys(samples, name)}
    ours = with_our_keys(listed)
    assert set(ours.values()) == {key for key in listed if "cross_attn" not in key}
    for rename in VARIANTS.values():
        assert with_our_keys({rename(key): key for key in listed}) == ours


@pytest.fixture
def weights(samples):
    return reference_weights(samples, "unetplusplus")


def loaded(source, task="normal_vs_rd", outputs=2):
    design = Architecture(baseline="unetplusplus", weights=str(source))
    network = build_network(design, Shape([16, 16, 32], 1, outputs, "classification"))
    load_start(network, design, start_file(design, task, 1))
    return network


@pytest.mark.slow
def test_a_lightning_checkpoint_opens(weights, tmp_path):
    state = {f"net.{key}": each for key, each in weights.items()}
    state["criterion.pos_weight"] = torch.ones(1)
    torch.save({"epoch": 3, "state_dict": state}, tmp_path / "last.ckpt")
    assert loaded(tmp_path / "last.ckpt").head.fc2.weight.equal(weights["cls.fc2.weight"])


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["non_rd_vs_rd", "nonrd_vs_rd"])
def test_published_weights_are_those_of_the_task(weights, hub, spelling):
    hub.add(f"pcvlab/unetplusplus_{spelling}", "model.safetensors", save(weights))
    assert loaded("published", "non_rd_vs_rd").head.fc2.weight.equal(weights["cls.fc2.weight"])
    with pytest.raises(InputError, match="pcvlab/unetplusplus_pvd_vs_rd.* cannot be downloaded"):
        loaded("published", "pvd_vs_rd")


@pytest.mark.slow
def test_a_file_that_does_not_fit_is_refused(weights, tmp_path):
    file = tmp_path / "model.safetensors"
    save_file(weights, file)
    with pytest.raises(
        FileError, match=r"another shape for head.fc2.weight \(\[1, 128\], not \[3,"
    ):
        loaded(file, outputs=3)
    weights["cls.attention.weight"] = weights.pop("cls.fc1.weight")
    save_file(weights, file)
    with pytest.raises(FileError, match="lacks head.fc1.weight. It also holds .*attention.weight"):
        loaded(file)
