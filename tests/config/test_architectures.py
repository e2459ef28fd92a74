import pytest

from medpodium.config.architectures import Architecture
from medpodium.config.definition import Definition
from medpodium.config.method import Setting
from medpodium.config.paths import CONFIG_PATHS, anchor_paths

TASKS = {
    "classes": {"kind": "classification", "truth": "c", "classes": ["a", "b"], "rank_by": "f1"},
    "masks": {"kind": "segmentation", "truth": "m", "labels": {1: "lesion"}, "rank_by": "dice"},
}


def check(task, modality, **keys):
    benchmark = Definition(title="T", cases="cases.csv", modality=modality, tasks=TASKS)
    Architecture(**keys).check_architecture(Setting(benchmark, task, False))


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("CheXNet", "chexnet"),
        ("DenseNet-121", "densenet121"),
        ("InceptionV3", "inception_v3"),
        ("Inception-v3", "inception_v3"),
        ("resnet_50", "resnet50"),
        ("ResNet-50.tv_in1k", "resnet50.tv_in1k"),
        ("ConvNeXt-L", "convnext_large"),
        ("EfficientNet-B0", "efficientnet_b0"),
    ],
)
def test_encoders_are_known_as_people_spell_them(written, name):
    assert Architecture(baseline="unet", encoder=written).encoder_name == name


def test_a_name_stands_for_the_network_that_suits_the_task():
    design = Architecture(baseline="unetplusplus")
    tasks = [("classification", 3), ("measurement", 3), ("segmentation", 3), ("segmentation", 2)]
    families = ["erdes", "erdes", "unetplusplus3d", "decoder"]
    assert [design.family(*task) for task in tasks] == families


@pytest.mark.parametrize(
    ("task", "modality", "keys", "message"),
    [
        ("masks", "volume", {"baseline": "unet"}, "no segmentation in 3-D.* unet3d"),
        ("classes", "xray", {"baseline": "vit"}, "no classification in 2-D.* classifier"),
        ("classes", "volume", {"baseline": "unet3d", "width": 8}, "'width' has no effect"),
        ("masks", "volume", {"baseline": "unetplusplus", "encoder": "x"}, "'encoder' has no eff"),
        ("masks", "xray", {"baseline": "unet", "head": "linear"}, "'head' has no effect"),
        ("masks", "xray", {"baseline": "unet", "arguments": {"a": 1}}, "'arguments' has no eff"),
        ("masks", "xray", {"baseline": "unetplusplus"}, "needs an 'encoder'"),
        ("masks", "xray", {"baseline": "dla", "width": 8, "decoder": [8, 8]}, "leave out 'width'"),
        ("masks", "xray", {"baseline": "dla", "depth": 2, "decoder": [8] * 3}, "2 widths at most"),
        ("classes", "xray", {"baseline": "classifier"}, "needs an 'encoder'"),
        ("classes", "xray", {"baseline": "chexnet", "encoder": "vgg11"}, "baseline: classifier"),
        ("classes", "volume", {"baseline": "vit", "weights": "published"}, "only for ERDES"),
        ("classes", "xray", {"baseline": "flair", "weights": "hf://lab"}, "should look like"),
        ("classes", "xray", {"baseline": "flair", "weights": "absent.pt"}, "does not exist"),
        ("classes", "xray", {"baseline": "absent.py:Net"}, "absent.py does not exist"),
        (
            "classes",
            "xray",
            {"baseline": "flair", "weights": "hf://a/b", "encoder_weights": "none"},
            "leave out 'encoder_weights'",
        ),
    ],
)
def test_what_cannot_work_or_has_no_effect_is_refused(task, modality, keys, message):
    with pytest.raises(ValueError, match=message):
        check(task, modality, **keys)


def test_keys_that_have_an_effect_pass():
    check("masks", "xray", baseline="dla", encoder="chexnet", depth=4, decoder=[8, 8])
    check("masks", "volume", baseline="unet3d", width=8, depth=3, norm="batch")
    check("classes", "fundus", baseline="resnet34", encoder="resnet50", head=[1000, 50])
    check("classes", "photo", baseline="resnet50", encoder="resnet50.tv_in1k", scaling="unit")


def test_arguments_are_typed_and_never_taken_for_paths(tmp_path):
    written = {
        "weights": "DEFAULT",
        "data": ["1", "-2.5", "1e-3"],
        "more": {"bias": "no", "x": None},
    }
    keys = anchor_paths({"baseline": "net.py:Net", "arguments": written}, tmp_path, CONFIG_PATHS)
    design = Architecture(**keys)
    typed = {"weights": "DEFAULT", "data": [1, -2.5, 0.001], "more": {"bias": False, "x": None}}
    assert repr(design.arguments) == repr(typed)
    assert Architecture(**design.model_dump(mode="json")) == design


def test_files_are_the_weights_and_all_that_a_class_imports_from_its_folder(tmp_path):
    reached = {
        "net.py": "import torch, blocks\nfrom . import near\ndef f():\n    from loose.a import x",
        "blocks.py": "import net\nfrom zoo.first import Block",
        "near.py": "def (",
        "loose/a.py": "from .b import y",
        "loose/b.py": "",
        "zoo/__init__.py": "",
        "zoo/by_computed_name.py": "import far",
        "far.py": "",
        "net.pt": "",
    }
    for name, text in (reached | {"notes.py": "", "loose/c.py": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    design = Architecture(baseline=f"{tmp_path}/net.py:Net", weights=f"{tmp_path}/net.pt")
    assert sorted(design.files()) == sorted(tmp_path / name for name in reached)
    assert Architecture(baseline="flair", encoder_weights="hf://a/b").files() == []
