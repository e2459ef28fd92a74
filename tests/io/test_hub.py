import pytest
from huggingface_hub import constants

from medpodium.io.errors import InputError
from medpodium.io.hub import fetch_weights
from support.hub import hub  # noqa: F401

# ruff: noqa: F811


def test_a_named_file_is_downloaded_once(hub):
    hub.add("lab/net", "deep/model.safetensors", b"first")
    assert fetch_weights("lab/net", "deep/model.safetensors").read_bytes() == b"first"
    hub.requests.clear()
    hub.add("lab/net", "deep/model.safetensors", b"second")
    assert fetch_weights("lab/net", "deep/model.safetensors").read_bytes() == b"first"
    assert hub.requests == []


def test_without_a_name_the_earliest_suffix_that_occurs_decides(hub):
    for name in ("README.md", "best.pt", "model.safetensors"):
        hub.add("lab/net", name, name.encode())
    assert fetch_weights("lab/net").read_bytes() == b"model.safetensors"
    assert fetch_weights("lab/net", suffixes=(".onnx", ".pt", ".md")).read_bytes() == b"best.pt"


def test_no_fit_and_several_fits_are_refused(hub):
    hub.add("lab/net", "a.pt", b"a")
    hub.add("lab/net", "b.pt", b"b")
    with pytest.raises(InputError, match="no .safetensors file. It holds: a.pt, b.pt"):
        fetch_weights("lab/net")
    fetch_weights("lab/net", "b.pt")  # being cached does not make it the only one
    with pytest.raises(InputError, match="several .* as in hf://lab/net/a.pt"):
        fetch_weights("lab/net", suffixes=(".pt",))


@pytest.mark.parametrize("name", [None, "model.safetensors"])
@pytest.mark.parametrize("cut", ["refused", "offline"])
def test_without_the_hub_only_a_filled_cache_serves(hub, monkeypatch, name, cut):
    for repository in ("lab/cached", "lab/new"):
        hub.add(repository, "model.safetensors", b"weights")
    fetch_weights("lab/cached", name)
    hub.refuses = cut == "refused"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", cut == "offline")
    assert fetch_weights("lab/cached", name).read_bytes() == b"weights"
    with pytest.raises(InputError, match="hf://lab/new.*`hf download lab/new`.*path of a copy"):
        fetch_weights("lab/new", name)


@pytest.mark.parametrize(
    ("repository", "name", "advice"),
    [
        ("lab/other", None, "no such repository.*HF_TOKEN"),
        ("lab/other", "model.safetensors", "no such repository"),
        ("lab/not a name", None, "no such repository"),
        ("lab/net", "other.safetensors", "no such file"),
    ],
)
def test_a_wrong_name_is_told(hub, repository, name, advice):
    hub.add("lab/net", "model.safetensors", b"weights")
    with pytest.raises(InputError, match=advice):
        fetch_weights(repository, name)
