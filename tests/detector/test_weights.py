import pytest
import torch
from safetensors.torch import save_file

from medpodium.config.roi import Roi
from medpodium.detector.weights import locate_weights, read_weights, save_weights
from medpodium.io.errors import InputError
from support.checkpoints import save_checkpoint
from support.hub import hub  # noqa: F401

AUTHORS = "pcvlab/yolov8_ocular_ultrasound_globe_detection"


def tensors(classes=1, first=0.5):
    return {
        "model.0.conv.weight": torch.full((16, 3, 3, 3), first),
        "model.22.cv3.0.2.weight": torch.zeros(classes, 64, 1, 1),
    }


def test_each_kind_of_file_gives_its_tensors_and_size(tmp_path):
    save_checkpoint(tmp_path / "best.pt", tensors(), 416)
    save_file(tensors(), tmp_path / "a.safetensors", {"detector": '{"size": 128}'})
    torch.save(tensors(), tmp_path / "bare.pt")
    for name, size in {"best.pt": 416, "a.safetensors": 128, "bare.pt": 640}.items():
        weights = read_weights(tmp_path / name)
        torch.testing.assert_close(dict(weights.tensors), tensors(), check_dtype=False)
        assert (weights.size, weights.globe) == (size, 0)


@pytest.mark.parametrize("activation", [torch.nn.SiLU, torch.nn.Identity])
def test_the_layer_in_which_releases_of_ultralytics_differ_is_kept(
    tmp_path, monkeypatch, activation
):
    def blank(scale, classes):
        """Just the layers that `tensors` fills."""
        network = torch.nn.Module()
        for name in ("model", "model.0", "model.9", "model.9.cv1", "model.22", "model.22.cv3"):
            network.set_submodule(name, torch.nn.Module())
        network.set_submodule("model.22.cv3.0", torch.nn.Module())
        network.set_submodule("model.22.cv3.0.2", torch.nn.Conv2d(64, 1, 1, bias=False))
        network.set_submodule("model.0.conv", torch.nn.Conv2d(3, 16, 3, bias=False))
        return network

    monkeypatch.setattr("medpodium.detector.weights.build_network", blank)
    path = save_checkpoint(tmp_path / "a.pt", tensors(), 64, activation=activation)
    save_weights(read_weights(path).network(), 64, tmp_path / "b.safetensors")
    network = read_weights(tmp_path / "b.safetensors").network()
    assert type(network.get_submodule("model.9.cv1").act) is activation


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    save_checkpoint(tmp_path / "a.pt", tensors(), 64, extra=Touches())
    with pytest.raises(InputError, match="asks for .*open, which is no part of YOLOv8"):
        read_weights(tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()


def test_among_several_classes_the_globe_is_known_by_name(tmp_path):
    path = save_checkpoint(tmp_path / "a.pt", tensors(2), 64, ["eyelid", "Globe"])
    assert read_weights(path).globe == 1
    with pytest.raises(InputError, match="named for the globe"):
        _ = read_weights(save_checkpoint(path, tensors(2), 64, ["cat", "dog"])).globe


@pytest.mark.parametrize("suffix", [".pt", ".safetensors"])
def test_other_files_are_refused_with_the_cause(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    save = torch.save if suffix == ".pt" else save_file
    for content, cause in [({"w": torch.ones(1)}, "no YOLOv8"), (tensors(1, torch.nan), "finite")]:
        save(content, path)
        with pytest.raises(InputError, match=cause):
            read_weights(path)
    for damaged in (path.read_bytes()[:-200], b"<html>", b""):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is no whole"):
            read_weights(path)


def test_the_authors_file_is_found_by_listing_their_repository(hub):  # noqa: F811
    for name in ("README.md", "weights/last.pt", "weights/best.pt"):
        hub.add(AUTHORS, name, name.encode())
    assert locate_weights(Roi().source).read_text() == "weights/best.pt"
    named = Roi(weights=f"hf://{AUTHORS}/weights/last.pt")
    assert locate_weights(named.source).read_text() == "weights/last.pt"


def test_weights_that_cannot_be_had_say_what_to_do(hub):  # noqa: F811
    with pytest.raises(InputError, match=f"{AUTHORS} cannot be downloaded.*'roi: boxes'"):
        locate_weights(Roi().source)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": "/nowhere/best.pt"}, "does not exist"),
        ({"weights": "https://127.0.0.1/best.pt"}, "give 'published', a file or hf://"),
        ({"weights": "hf://owner"}, "give 'published', a file or hf://"),
        ({"boxes": "/nowhere/boxes.csv"}, "does not exist"),
        ({"steps": 5}, "no effect without 'boxes'"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Roi(**settings)


def test_boxes_alone_train_from_random_weights():
    assert Roi(boxes="demo").source is None
    assert Roi(boxes="demo", weights="published").source == f"hf://{AUTHORS}"
