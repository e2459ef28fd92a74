import pytest
import torch
from safetensors.torch import save_file
from torch.nn import functional

from medpodium.config.architectures import DECODERS, ERDES, HRDC, NETWORKS, Architecture
from medpodium.io.errors import FileError, InputError
from medpodium.models.networks.build import (
    Shape,
    build_network,
    encoder_of,
    load_start,
    start_file,
)

CLASSIFIERS = [*HRDC, "resnet18", "resnet50", "densenet121", "chexnet", "inception_v3"]
QATA_ENCODERS = ["CheXNet", "DenseNet-121", "Inception-v3", "ResNet-50"]
PICTURE, VOLUME = (33, 45), (9, 17, 20)  # no side is a multiple of anything that a network needs


def learns(shape, cases=1, numbers=None, **keys):
    """Take a step on a batch, which must move the weights at both ends, and predict."""
    torch.manual_seed(0)
    network = build_network(Architecture(**keys), shape)
    inputs = torch.rand(cases, shape.channels, *shape.size)
    size = shape.size if shape.kind == "segmentation" else ()
    targets = torch.ones(cases, *size, dtype=torch.long)
    if numbers:
        layout = torch.channels_last if len(shape.size) == 2 else torch.channels_last_3d
        network.to(memory_format=layout)
    with torch.autocast("cpu", numbers, enabled=bool(numbers)):
        functional.cross_entropy(network(inputs).float(), targets).backward()
    weights = [each for each in network.parameters() if each.grad is not None and each.ndim > 1]
    before = [each.detach().clone() for each in (weights[0], weights[-1])]
    with torch.no_grad():
        for each in weights:
            assert each.grad.isfinite().all()
            each -= 1e-5 * each.grad.sign()
        logits = network.eval()(inputs)
    assert not weights[-1].equal(before[1])
    # small_cnn's head starts at zero, so its first step goes no further back.
    assert not weights[0].equal(before[0]) or keys["baseline"] == "small_cnn"
    assert logits.shape == (cases, shape.outputs, *size)
    assert logits.isfinite().all()
    return network


def test_no_network_is_left_out_here():
    tested = {*ERDES, *DECODERS, *CLASSIFIERS, "classifier", "small_cnn", "small_unet"}
    assert tested == set(NETWORKS)


@pytest.mark.parametrize("size", [PICTURE, VOLUME])
def test_the_small_networks_learn(size):
    classifier = learns(Shape(size, 1, 3, "classification"), baseline="small_cnn")
    segmenter = learns(Shape(size, 3, 2, "segmentation"), baseline="small_unet", width=4)
    assert encoder_of(classifier) is encoder_of(segmenter) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ERDES)
def test_erdes_networks_learn_any_number_of_classes_on_one_small_volume(name):
    network = learns(Shape((5, 9, 11), 1, 3, "classification"), baseline=name)
    halves = [*encoder_of(network).parameters(), *network.head.parameters()]
    assert len(halves) == len(list(network.parameters()))


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_learn(name):
    learns(Shape(PICTURE, 1 if name == "flair" else 3, 3, "classification"), baseline=name)


@pytest.mark.slow
@pytest.mark.parametrize("encoder", [*QATA_ENCODERS, "convnext_atto", "test_vit"])
@pytest.mark.parametrize("decoder", DECODERS)
def test_every_encoder_learns_under_every_decoder(decoder, encoder):
    learns(Shape((20, 45), 1, 2, "segmentation"), baseline=decoder, encoder=encoder)


@pytest.mark.slow
@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("keys", [{"decoder": [16, 8]}, {"depth": 3, "width": 4}])
def test_lighter_decoders_learn_in_bfloat16(decoder, keys):
    shape = Shape(PICTURE, 3, 4, "segmentation")
    network = learns(shape, 2, torch.bfloat16, baseline=decoder, encoder="test_resnet", **keys)
    assert network.head.in_channels == keys.get("width", 8)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["unet3d", "unetplusplus"])
@pytest.mark.parametrize(("norm", "numbers"), [("instance", None), ("batch", torch.bfloat16)])
def test_volumes_are_segmented(name, norm, numbers, tmp_path):
    shape = Shape(VOLUME, 2, 8, "segmentation")
    network = learns(shape, 1, numbers, baseline=name, width=4, norm=norm)
    tensors = {key: each.contiguous() for key, each in network.state_dict().items()}
    save_file(tensors, tmp_path / "fold0.safetensors")  # which refuses tensors listed twice


@pytest.mark.slow
def test_a_decoder_deeper_than_its_encoder_is_refused():
    shape = Shape(PICTURE, 1, 2, "segmentation")
    with pytest.raises(InputError, match="'test_vit' has maps only at a 'depth' of 4"):
        build_network(Architecture(baseline="unet", encoder="test_vit", depth=5), shape)
    with pytest.raises(InputError, match="'decoder' has 4 widths at most"):
        build_network(Architecture(baseline="unet", encoder="test_vit", decoder=[8] * 5), shape)


def test_two_measurements_are_two_free_outputs():
    design = Architecture(baseline="unet3d")
    lengths = build_network(design, Shape(VOLUME, 1, 2, "measurement"))
    classes = build_network(design, Shape(VOLUME, 1, 2, "classification"))
    assert (lengths.head.fc2.out_features, classes.head.fc2.out_features) == (2, 1)


@pytest.mark.parametrize(
    "keys",
    [
        {"baseline": "small_cnn"},
        {"baseline": "unetplusplus"},
        {"baseline": "resnet50", "encoder_weights": "none"},
        {"baseline": "resnet50", "weights": "none"},
    ],
)
def test_a_random_start_needs_no_file(keys):
    assert start_file(Architecture(**keys), "task", 1) is None


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("small_cnn", PICTURE),
        pytest.param("resnet18", PICTURE, marks=pytest.mark.slow),
        pytest.param("unetplusplus", VOLUME, marks=pytest.mark.slow),
    ],
)
def test_the_pipelines_own_file_gives_the_same_network(name, size, tmp_path):
    shape, file = Shape(size, 1, 2, "measurement"), tmp_path / "fold0.safetensors"
    trained = learns(shape, baseline=name)
    tensors = {f"network.{key}": each for key, each in trained.state_dict().items()}
    save_file(tensors | {"objective.mean": torch.ones(2)}, file)
    design = Architecture(baseline=name, weights=str(file))
    network = build_network(design, shape).eval()
    load_start(network, design, start_file(design, "task", 1))
    inputs = torch.rand(1, 1, *size)
    assert network(inputs).equal(trained(inputs))
    with pytest.raises(FileError, match=f"does not fit '{name}'. It has another shape"):
        load_start(build_network(design, shape._replace(outputs=3)), design, file)


def test_the_small_networks_keep_the_keys_of_files_that_exist():
    network = build_network(
        Architecture(baseline="small_unet"), Shape((8, 8), 1, 2, "segmentation")
    )
    assert {
        key: list(each.shape) for key, each in network.state_dict().items() if each.ndim > 1
    } == {
        "stem.0.weight": [16, 1, 3, 3],
        "down.0.0.0.weight": [32, 16, 3, 3],
        "down.0.1.0.weight": [32, 32, 3, 3],
        "narrow.0.weight": [16, 32, 1, 1],
        "up.0.0.weight": [16, 16, 3, 3],
        "head.weight": [2, 16, 1, 1],
    }
