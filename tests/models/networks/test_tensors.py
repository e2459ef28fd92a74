import argparse
import collections
import functools
import pathlib

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from medpodium.io.errors import FileError
from medpodium.models.networks.tensors import load_strictly, read_tensors

TENSORS = {"weight": torch.tensor([[1.0, 2.0]]), "bias": torch.tensor([3.0])}


class AttributeDict(dict):
    pass


class Touch:
    """Makes a file if it is ever unpickled in full."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("nest", [None, "state_dict", "model_state_dict", "model"])
def test_state_dicts_and_checkpoints_open(tmp_path, nest, zipped):
    content = {nest: TENSORS, "epoch": 3} if nest else TENSORS
    torch.save(content, tmp_path / "net.pt", _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(read_tensors(tmp_path / "net.pt"), TENSORS)


def test_lightnings_settings_do_not_stand_in_the_way(tmp_path):
    settings = AttributeDict(
        net=nn.Sequential(nn.Linear(1, 1)),
        optimizer=functools.partial(torch.optim.Adam, lr=1e-3),
        options=argparse.Namespace(folder=tmp_path, kind=dict),
        cache=collections.defaultdict(dict, a={}),
    )
    torch.save({"state_dict": TENSORS, "hyper_parameters": settings}, tmp_path / "last.ckpt")
    torch.testing.assert_close(read_tensors(tmp_path / "last.ckpt"), TENSORS)
    assert not [each for each in torch.serialization.get_safe_globals() if "Attr" in str(each)]


def test_a_whole_module_gives_its_state_dict(tmp_path):
    network = nn.Sequential(nn.Conv2d(1, 2, 1, bias=False), nn.BatchNorm2d(2), nn.ReLU())
    torch.save(network, tmp_path / "net.pt")
    torch.testing.assert_close(read_tensors(tmp_path / "net.pt"), dict(network.state_dict()))


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("early_modules", [True, False])
def test_a_files_code_never_runs(tmp_path, zipped, early_modules):
    content = {"state_dict": Touch(tmp_path / "ran")}
    torch.save(content, tmp_path / "net.pt", _use_new_zipfile_serialization=zipped)
    with pytest.raises(FileError, match="net.pt: (holds no state dict|.*could run code)"):
        read_tensors(tmp_path / "net.pt", early_modules)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["net.pt", "net.safetensors"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:-9], lambda _: b"<html>"])
def test_a_damaged_file_is_named(tmp_path, name, damage):
    file = tmp_path / name
    (torch.save if name.endswith(".pt") else save_file)(TENSORS, file)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(FileError, match=f"{name}: cannot be read"):
        read_tensors(file)


def test_each_misfit_is_told(tmp_path):
    tensors = {"weight": torch.full([1, 3], torch.nan), "scale": torch.ones(1)}
    with pytest.raises(FileError) as error:
        load_strictly(nn.Linear(2, 1), tensors, tmp_path, "'net'")
    assert error.value.cause == (
        "does not fit 'net'. It lacks bias. It also holds scale. It has another shape for "
        "weight ([1, 3], not [1, 2]). It has values that are not finite in weight"
    )
