"""Encoders, held to what timm and torchvision make of the same files."""

import io
import re

import pytest
import torch
from safetensors.torch import save, save_file
from torch import nn

from medpodium.config.architectures import Architecture
from medpodium.io.errors import FileError, InputError
from medpodium.models.networks.build import Shape, build_network, load_start, start_file
from support.hub import hub  # noqa: F401

# ruff: noqa: F811

pytestmark = pytest.mark.slow
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def timm():
    import timm

    return timm


@pytest.fixture
def models():
    from torchvision import models

    return models


def started(channels=3, size=(64, 64), **keys):
    design = Architecture(**keys)
    kind = "segmentation" if design.baseline in ("unet", "dla") else "classification"
    network = build_network(design, Shape(size, channels, 2, kind))
    if path := start_file(design, "task", channels):
        load_start(network, design, path)
    return network.eval()


def saved(tmp_path, tensors):
    save_file(tensors, tmp_path / "encoder.safetensors")
    return str(tmp_path / "encoder.safetensors")


def test_published_resnet18_gives_timms_features(timm):
    grey = torch.rand(2, 1, 64, 96)
    scaled = (grey.repeat(1, 3, 1, 1) - MEAN) / STD
    pooled = timm.create_model("resnet18", pretrained=True, num_classes=0).eval()
    assert started(1, baseline="resnet18").features(grey).equal(pooled(scaled))
    pyramid = timm.create_model("resnet18", pretrained=True, features_only=True).eval()
    maps = started(1, baseline="unet", encoder="resnet18").encoder(grey)
    torch.testing.assert_close(list(maps.values()), pyramid(scaled))


@pytest.mark.parametrize("name", ["convnext_atto", "regnety_002", "test_efficientnet", "test_vit"])
def test_other_families_give_timms_features(timm, tmp_path, name):
    whole = timm.create_model(name).eval()
    keys = {"encoder": name, "encoder_weights": saved(tmp_path, whole.state_dict())}
    keys |= {"scaling": "unit", "size": (160, 160)}
    inputs = torch.rand(1, 3, 160, 160)
    maps, last = (
        whole.forward_intermediates(inputs, intermediates_only=True),
        whole.forward_features(inputs),
    )
    features = started(baseline="classifier", **keys).features(inputs)
    torch.testing.assert_close(features, whole.forward_head(last, pre_logits=True))
    *_, deepest = started(baseline="unet", **keys).encoder(inputs).values()
    torch.testing.assert_close(deepest, maps[-1])


def test_a_transformers_weights_serve_another_size(timm, tmp_path):
    file = saved(tmp_path, timm.create_model("test_vit").state_dict())
    network = started(
        size=(64, 96), baseline="classifier", encoder="test_vit", encoder_weights=file
    )
    assert network(torch.rand(1, 3, 64, 96)).shape == (1, 2)


@pytest.mark.parametrize("early", [True, False])
def test_chexnet_reads_a_pickled_module_and_scales_to_1024(hub, models, early):
    theirs = models.densenet121(num_classes=18).eval()
    theirs.features.conv0 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
    theirs.register_buffer("op_threshs", torch.full([18], torch.nan))
    torch.save(theirs, file := io.BytesIO(), _use_new_zipfile_serialization=not early)
    hub.add("torchxrayvision/densenet121-res224-nih", "model.pt", file.getvalue())
    theirs.classifier = nn.Identity()
    colour = torch.rand(1, 3, 64, 64)
    expected = theirs((2 * colour.mean(1, keepdim=True) - 1) * 1024)
    features = started(baseline="chexnet").features(colour)
    torch.testing.assert_close(features, expected, atol=1e-2, rtol=1e-3)


def test_the_first_chexnet_files_open_as_a_densenet(models, tmp_path):
    theirs = models.densenet121(num_classes=14).eval()
    early = {
        "module.densenet121." + re.sub(r"(layer\d+\.[a-z]+)(\d)", r"\1.\2", key): each
        for key, each in theirs.state_dict().items()
        if "num_batches" not in key
    }
    torch.save({"epoch": 14, "state_dict": early}, file := tmp_path / "model.pth.tar")
    inputs = torch.rand(1, 3, 64, 64)
    maps = started(baseline="dla", encoder="densenet121", encoder_weights=str(file)).encoder(inputs)
    torch.testing.assert_close(maps[5], theirs.features((inputs - MEAN) / STD).relu())


def test_flair_is_found_beside_its_text_model_and_is_not_scaled(hub, models):
    theirs = models.resnet50().eval()
    theirs.fc = nn.Identity()
    tensors = {f"vision_model.model.{key}": each for key, each in theirs.state_dict().items()}
    others = {"vision_model.projection.weight": torch.ones(2, 2), "logit_scale": torch.ones(())}
    hub.add("jusiro2/FLAIR", "model.safetensors", save(tensors | others))
    inputs = torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(started(baseline="flair").features(inputs), theirs(inputs))


def test_resnet34_puts_its_layers_on_imagenets_classes(hub, models):
    theirs = models.resnet34().eval()
    hub.add("lab/net", "model.safetensors", save(theirs.state_dict()))
    inputs = torch.rand(1, 3, 64, 64)
    for head, widths in [(None, [1000, 2]), (["1000", "50"], [1000, 50, 2])]:
        network = started(baseline="resnet34", head=head, encoder_weights="hf://lab/net")
        assert [layer.out_features for layer in network.head[::2]] == widths
        torch.testing.assert_close(network.head[0](network.features(inputs)), theirs(inputs))
    assert len(started(baseline="resnet34", head="linear", encoder_weights="none").head) == 1


def test_inception_ignores_its_auxiliary_classifier(timm, hub):
    theirs = timm.create_model("inception_v3", aux_logits=True)
    hub.add("timm/inception_v3.tv_in1k", "model.safetensors", save(theirs.state_dict()))
    last = started(baseline="unet", encoder="inception_v3").encoder.body.Mixed_7c
    assert last.branch1x1.conv.weight.equal(theirs.Mixed_7c.branch1x1.conv.weight)


def test_inceptions_maps_line_up_with_the_picture():
    """With even kernels, what a cell sees is centred on it, and that must lie in its own patch."""
    encoder = started(1, baseline="unet", encoder="inception_v3", encoder_weights="none").encoder
    for layer in encoder.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.fill_(1 / layer.weight[0].numel())
    encoder.mean.zero_()
    pictures = torch.zeros(2, 1, 288, 288)
    pictures[0, :, 128:160, 128:160] = pictures[1, :, 96:128, 160:192] = 1
    for level, maps in encoder(pictures).items():
        assert maps.shape[2:] == (288 >> level, 288 >> level)
        middles = (torch.arange(288 >> level) + 0.5) * 2**level
        profiles = torch.stack([maps.sum((1, 3)), maps.sum((1, 2))], 1)
        centres = (profiles * middles).sum(2) / profiles.sum(2)
        assert (centres[0] - 144).abs().max() <= 2**level / 2
        if level <= 3:  # deeper cells see the border. Maps stretched to size would move too far
            assert (centres[1] - centres[0]).tolist() == pytest.approx([-32, 32], abs=0.01)


def test_an_encoder_trained_here_brings_its_scaling(tmp_path):
    trained = started(baseline="resnet34", encoder="test_resnet", encoder_weights="none")
    file = saved(tmp_path, {f"network.{key}": each for key, each in trained.state_dict().items()})
    inputs = torch.rand(1, 3, 64, 64)
    maps = started(baseline="unet", encoder="test_resnet", encoder_weights=file).encoder(inputs)
    torch.testing.assert_close(maps[5].mean((2, 3)), trained.features(inputs))


def test_colour_weights_are_spread_over_other_numbers_of_channels(timm, tmp_path):
    whole = timm.create_model("resnet18")
    network = started(6, baseline="resnet18", encoder_weights=saved(tmp_path, whole.state_dict()))
    assert network.encoder.body.conv1.weight.equal(whole.conv1.weight.repeat(1, 2, 1, 1) / 2)
    assert network(torch.rand(1, 6, 64, 64)).shape == (1, 2)


def test_another_networks_weights_are_refused(timm, tmp_path):
    tensors = timm.create_model("resnet34").state_dict()  # which has all of resnet18's keys
    file = saved(tmp_path, tensors)
    with pytest.raises(FileError, match="not fit the encoder 'resnet18'. It also holds layer1.2"):
        started(baseline="unet", encoder="resnet18", encoder_weights=file)
    with pytest.raises(FileError, match="For an encoder, use 'encoder_weights'"):
        started(baseline="resnet34", weights=file)
    pair = {f"{who}.{key}": tensors[key].clone() for key in tensors for who in ("pupil", "teacher")}
    with pytest.raises(FileError, match="several such encoders, under 'pupil.' and 'teacher.'"):
        started(baseline="resnet34", encoder_weights=saved(tmp_path, pair))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ("resnet18", "hf://timm/resnet18.a1_in1k/model.safetensors cannot be downloaded"),
        ("resnet18.tv_in1k", "hf://timm/resnet18.tv_in1k/model.safetensors cannot be downloaded"),
        ("resnet14t.tv_in1k", "Unknown encoder .* 'resnet14t.c3_in1k'"),
        ("regnetx_002x", "Did you mean 'regnetx_002'"),
        ("chexnett", "Did you mean 'chexnet'"),
        ("darknet17", "no weights on the hub. Give a file .* or 'none'"),
    ],
)
def test_there_is_no_silent_random_start(hub, encoder, message):
    with pytest.raises(InputError, match=message):
        start_file(Architecture(baseline="unet", encoder=encoder), "task", 1)
