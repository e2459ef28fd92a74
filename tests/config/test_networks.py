from dataclasses import asdict

import pytest

from medpodium.config.methods import parse_method
from medpodium.config.recipes import Augmentation
from support.training import CLASSES, LENGTH, OUTLINE, setting_of

CLIPS, PICTURES = setting_of(CLASSES, "ultrasound"), setting_of(CLASSES, "fundus")
MASKS, VOLUMES = setting_of(OUTLINE), setting_of(OUTLINE, "volume")
MACULA = setting_of(CLASSES, "ultrasound", name="macula_detached_vs_intact")
RETINOPATHY = setting_of(CLASSES, "fundus", name="retinopathy", evaluation="cross_validation")
HUB = "hf://owner/repository"


def checked(setting, baseline, **keys):
    method = parse_method({"baseline": baseline} | keys)
    method.check(setting)
    return method


def phases(setting, baseline, **keys):
    return checked(setting, baseline, **keys).phases(setting)


@pytest.mark.parametrize(
    ("setting", "baseline", "published"),
    [
        (CLIPS, "unet3d", {"epochs": 50, "optimiser": "adam", "learning_rate": 1.5e-5}),
        (CLIPS, "vit", {"schedule": "plateau", "keep": "score", "augment": Augmentation()}),
        (CLIPS, "unetplusplus", {"loss": ("cross_entropy",), "balance": "none"}),
        (CLIPS, "senet", {"schedule": "constant"}),
        (CLIPS, "vnet", {"schedule": "constant"}),
        (MACULA, "unet3d", {"schedule": "constant"}),
        (MASKS, "dla", {"epochs": 50, "batch_size": 32, "learning_rate": 1e-4}),
        (MASKS, "unet", {"loss": ("dice", "focal"), "augment": Augmentation(shift=0.1, rotate=10)}),
        (PICTURES, "convnext", {"epochs": 35, "optimiser": "adamw", "learning_rate": 2.5e-4}),
        (RETINOPATHY, "convnext", {"epochs": 20, "batch_size": 16, "balance": "resample"}),
        (PICTURES, "flair", {"frozen": True, "balance": "weights"}),
        (PICTURES, "small_cnn", {"epochs": 20, "batch_size": 8, "learning_rate": 3e-3}),
        (VOLUMES, "small_unet", {"batch_size": 2, "schedule": "one_cycle", "keep": "loss"}),
    ],
)
def test_each_network_has_its_own_recipe_by_default(setting, baseline, published):
    [recipe] = phases(setting, baseline)
    assert published.items() <= asdict(recipe).items()


def test_a_key_changes_its_part_alone():
    [usual] = phases(MASKS, "unet")
    [recipe] = phases(MASKS, "unet", epochs="3", loss="Dice", augment={"rotate": "0"})
    changes = {"epochs": 3, "loss": ("dice",), "augment": Augmentation(shift=0.1)}
    assert asdict(recipe) == asdict(usual) | changes
    assert phases(MASKS, "unet", augment="none")[0].augment == Augmentation()


def test_an_encoder_is_probed_or_fine_tuned_or_both():
    [probe], [tuning] = phases(PICTURES, "flair"), phases(PICTURES, "flair", frozen="false")
    assert (tuning.frozen, tuning.learning_rate, tuning.balance) == (False, 1e-4, "resample")
    assert phases(PICTURES, "flair", probe_epochs=probe.epochs) == [probe, tuning]
    assert phases(PICTURES, "resnet34", frozen="true") == [probe]
    assert phases(MASKS, "unet", frozen="true")[0].loss == ("dice", "focal")


def test_weights_are_trained_on_only_for_the_epochs_given():
    assert phases(CLIPS, "unet3d", weights=HUB) == []
    assert [recipe.epochs for recipe in phases(CLIPS, "unet3d", weights=HUB, epochs=2)] == [2]
    assert [recipe.epochs for recipe in phases(CLIPS, "unet3d", weights="none")] == [50]
    assert not checked(RETINOPATHY, "resnet34", weights=HUB, trained_on="these_cases").competes


def test_an_encoder_that_saw_the_scored_cases_is_not_ranked():
    assert not checked(RETINOPATHY, "flair", encoder_weights=HUB, trained_on="these_cases").competes
    assert checked(RETINOPATHY, "flair", encoder_weights="published").competes
    assert checked(MASKS, "unet", encoder_weights=HUB).competes


def test_only_small_and_tuned_networks_work_below_the_input_size():
    def size(setting, baseline, **keys):
        return checked(setting, baseline, **keys).working_size(setting)

    assert size(CLIPS, "unet3d") == [96, 128, 128]
    assert size(CLIPS, "small_cnn") == [48, 64, 64]
    assert size(MASKS, "unet", recipe="tuned", size=200) == [200, 200]
    assert size(setting_of(OUTLINE, size=[40, 50]), "unet", recipe="tuned") == [40, 50]
    height, width = size(setting_of(OUTLINE, size=[400, 800]), "unet", recipe="tuned")
    assert 2 * height == width < 800


def test_only_the_tuned_recipe_for_masks_of_pictures_splices():
    def splice(setting, baseline, **keys):
        return checked(setting, baseline, **keys).full_recipe(setting).augment.splice

    assert splice(MASKS, "unet", recipe="tuned")
    assert not splice(MASKS, "unet", recipe="tuned", augment="none")
    assert not splice(PICTURES, "resnet34", recipe="tuned")
    assert not splice(VOLUMES, "unet3d")


def test_the_configs_widths_come_before_a_tuned_recipes():
    assert checked(MASKS, "unet", recipe="tuned", width=4).design(MASKS).decoder is None
    whole = checked(MASKS, "unet", recipe="tuned", decoder=[8] * 5).design(MASKS)
    assert (whole.decoder, whole.depth) == ([8] * 5, None)
    assert checked(VOLUMES, "unet3d", width=4).design(VOLUMES).width == 4


@pytest.mark.parametrize(
    ("setting", "baseline", "keys", "message"),
    [
        (RETINOPATHY, "resnet34", {"weights": HUB}, "State 'trained_on'"),
        (RETINOPATHY, "resnet34", {"weights": HUB, "epochs": 1}, "State 'trained_on'"),
        (RETINOPATHY, "flair", {"encoder_weights": HUB}, "State 'trained_on'"),
        (RETINOPATHY, "resnet34", {"weights": HUB, "trained_on": "other_folds"}, "every fold"),
        (RETINOPATHY, "flair", {"encoder_weights": HUB, "trained_on": "other_folds"}, "every fold"),
        (RETINOPATHY, "resnet34", {"trained_on": "other_data"}, "brings its own weights"),
        (CLIPS, "vit", {"weights": HUB, "learning_rate": 1}, "'learning_rate' needs 'epochs'"),
        (VOLUMES, "unet3d", {"recipe": "paper"}, "no paper gives a recipe"),
        (VOLUMES, "unet3d", {"frozen": True}, "no encoder to freeze"),
        (MASKS, "unet", {"frozen": True, "probe_epochs": 2}, "leave out 'frozen'"),
        (MASKS, "unet", {"augment": {"rotat": 1}}, "Did you mean 'rotate'"),
        (MASKS, "unet", {"augment": {"flip": "depth"}}, "no 'depth' to flip"),
        (MASKS, "unet", {"mirror": True}, "'mirror' needs directions"),
        (MASKS, "unet", {"patch": [8, 8, 8]}, "has 1 or 2 numbers"),
        (PICTURES, "resnet34", {"patch": 64}, "for segmentation"),
        (PICTURES, "resnet34", {"augment": {"splice": 0.5}}, "for segmentation"),
        (setting_of(LENGTH), "small_cnn", {"loss": "dice"}, "has no classes"),
    ],
)
def test_a_key_that_cannot_work_is_refused(setting, baseline, keys, message):
    with pytest.raises(ValueError, match=message):
        checked(setting, baseline, **keys)


@pytest.mark.parametrize(
    "keys", [{"baseline": "convnext"}, {"baseline": "flair", "recipe": "tuned"}]
)
def test_no_recipe_changes_the_size_of_what_is_measured(keys):
    (recipe,) = phases(setting_of(LENGTH, "fundus"), **keys)
    assert (recipe.augment.scale, recipe.augment.stretch, recipe.augment.perspective) == (0, 0, 0)
    assert recipe.augment.rotate > 0
