import sys

import pytest
import torch
from safetensors.torch import save_file

from medpodium.config.architectures import Architecture
from medpodium.io.errors import FileError
from medpodium.models.networks.build import Shape, build_network, encoder_of, load_start

NET = """
import torch
from torch import nn
{imports}

class Net(nn.Module):
    def __init__(self, {signature}):
        super().__init__()
        self.given = dict(locals(), self=None, __class__=None)
        self.encoder = nn.LazyConv2d({width}, 1)

    def forward(self, x):
        maps = self.encoder(x)
        return {result}
"""
CLASSES, MASKS = Shape((4, 6), 3, 2, "classification"), Shape((4, 6), 3, 2, "segmentation")


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def build(shape=CLASSES, name="Net", arguments=None, **parts):
        usual = {"imports": "", "signature": "", "width": 2, "result": "maps.mean((2, 3))"}
        (tmp_path / "my net.py").write_text(NET.format(**usual | parts))
        design = Architecture(baseline=f"{tmp_path}/my net.py:{name}", arguments=arguments or {})
        return build_network(design, shape)

    return build


def test_it_is_given_what_its_signature_names(build):
    network = build(signature="size, outputs, rate, depth=3, **rest", arguments={"rate": "1e-3"})
    given = {key: each for key, each in network.own.given.items() if each is not None}
    assert given == {"size": (4, 6), "outputs": 2, "rate": 0.001, "depth": 3, "rest": {}}
    assert encoder_of(network) is network.own.encoder
    assert network.training and network.own.encoder.weight.shape == (2, 3, 1, 1)


@pytest.mark.parametrize(
    ("shape", "result"),
    [
        (CLASSES, "maps.mean((2, 3))"),
        (CLASSES, "maps.mean((1, 2, 3))"),
        (MASKS, "maps"),
        (MASKS, "maps[:, 0]"),
    ],
)
def test_one_logit_serves_two_classes(build, shape, result):
    network, inputs = build(shape, width=1, result=result), torch.rand(5, 3, 4, 6)
    chances = network(inputs).softmax(1)[:, 1]
    torch.testing.assert_close(chances, network.own(inputs).sigmoid().reshape(chances.shape))
    chances.sum().backward()
    assert network.own.encoder.weight.grad.any()


@pytest.mark.parametrize("imports", ["from blocks import WIDTH", "from .blocks import WIDTH"])
def test_siblings_are_imported_afresh_and_nothing_is_written(build, tmp_path, imports):
    for width in (2, 3):
        (tmp_path / "blocks.py").write_text(f"WIDTH = {width}")
        network = build(CLASSES._replace(outputs=width), imports=imports, width="WIDTH")
        assert network(torch.rand(1, 3, 4, 6)).shape == (1, width)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blocks.py", "my net.py"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"name": "Nett"}, "has no class Nett. Did you mean 'Net'"),
        ({"name": "torch"}, "torch should be a subclass of torch.nn.Module"),
        ({"imports": "import absent"}, r"cannot be imported: .*'absent' \(line 4 of my net.py"),
        ({"imports": "raise SystemExit(2)"}, "cannot be imported: SystemExit"),
        ({"imports": "def"}, "cannot be imported: SyntaxError.* line 4"),
        ({"signature": "classes"}, "Net cannot be built: missing .*'classes'.* from 'arguments'"),
        ({"arguments": {"rate": "1"}}, "Net cannot be built: .*unexpected .*'rate'"),
        ({"width": "1 / 0"}, r"Net cannot be built: ZeroDivisionError.*\(line 10 "),
        ({"result": "maps.view(7)"}, r"Net fails on an input of shape \(1, 3, 4, 6\).*line 14"),
        ({"width": 3}, r"Net gives \(1, 3\) .* shape \(1, 2\) is expected"),
        ({"result": "maps, maps"}, "Net gives a tuple"),
        ({"shape": MASKS, "result": "maps[..., ::2]"}, r"Net gives .*\(1, 2, 4, 6\) is expected"),
        ({"shape": CLASSES._replace(kind="measurement"), "width": 1}, r"Net gives \(1, 1\)"),
        ({"shape": CLASSES._replace(outputs=3), "width": 1}, r"Net gives \(1, 1\)"),
    ],
)
def test_a_fault_is_told_with_the_file(build, parts, message):
    with pytest.raises(FileError, match=f"my net.py: {message}"):
        build(**parts)


@pytest.mark.parametrize("prefix", ["", "module.", "net.", "network.own."])
def test_its_weights_load_from_the_users_file_and_from_ours(build, tmp_path, prefix):
    trained, network, file = build(), build(), tmp_path / "net.safetensors"
    save_file({prefix + key: each for key, each in trained.own.state_dict().items()}, file)
    load_start(network, Architecture(baseline="my net.py:Net", weights=str(file)), file)
    torch.testing.assert_close(network.state_dict(), trained.state_dict())
