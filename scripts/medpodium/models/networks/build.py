"""Building a network from its settings, and loading the weights that it starts from.

A network takes values from 0 to 1, as (cases, channels, *size), and gives logits, as
(cases, outputs) or (cases, outputs, *size). timm and MONAI take seconds to import, so each module
is imported only by the network that needs it.
"""

from pathlib import Path

from torch import nn

from medpodium.config.architectures import ERDES, Architecture, is_file
from medpodium.io.errors import FileError, InputError
from medpodium.models.networks import erdes
from medpodium.models.networks.own import OwnNetwork
from medpodium.models.networks.parts import Classifier, Shape
from medpodium.models.networks.small import SmallCNN, SmallUNet
from medpodium.models.networks.tensors import load_strictly, read_tensors, under

_SMALL_WIDTH = 16
_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt")
# Where a file may keep the network: bare, as we write it, or in Lightning's and torch's wrappers.
_PREFIXES = ("", "network.", "network.own.", "net.", "model.", "module.", "_orig_mod.")


def build_network(design: Architecture, shape: Shape) -> nn.Module:
    """The network, with a random start. Nothing is downloaded."""
    match family := design.family(shape.kind, len(shape.size)):
        case "small_cnn" | "small_unet":
            small = SmallCNN if family == "small_cnn" else SmallUNet
            return small(shape.size, shape.channels, shape.outputs, design.width or _SMALL_WIDTH)
        case "erdes":
            return erdes.classifier(design.baseline, shape)
        case "classifier":
            from medpodium.models.networks.encoders import classifier

            return classifier(design, shape)
        case "decoder":
            from medpodium.models.networks.decoders import Segmenter

            return Segmenter(design, shape)
        case "unet3d" | "unetplusplus3d":
            from medpodium.models.networks.volumes import UNet3D, UNetPlusPlus3D

            return (UNet3D if family == "unet3d" else UNetPlusPlus3D)(design, shape)
    return OwnNetwork(design, shape)


def encoder_of(network: nn.Module) -> nn.Module | None:
    """The part that `frozen` freezes."""
    encoder = getattr(network, "encoder", None)
    return encoder if isinstance(encoder, nn.Module) else None


def start_file(design: Architecture, task_name: str, channels: int) -> Path | None:
    """The file of weights to start from, downloaded if need be. None is a random start."""
    source = design.start
    if source == "none":
        return None
    if is_file(source):
        return Path(source)
    if source != "published":
        owner, repository, *file = source.removeprefix("hf://").split("/")
        return _fetch([f"{owner}/{repository}"], "/".join(file) or None)
    if not design.weights:
        return _published_encoder(design.encoder_name)
    if channels != 1:
        raise InputError(f"ERDES's weights take one channel, and the images have {channels}.")
    return _fetch(erdes.published_repositories(design.baseline, task_name), "model.safetensors")


def _published_encoder(name: str) -> Path:
    from medpodium.models.networks.encoders import source_of

    source = source_of(name)
    if source.repository is None:
        raise InputError(
            f"The encoder '{name}' has no weights on the hub. Give a file as 'encoder_weights', "
            "or 'none' for a random start."
        )
    return _fetch([source.repository], source.file_name)


def _fetch(repositories: list[str], file_name: str | None) -> Path:
    """The file, from the first repository that gives it."""
    from medpodium.io.hub import fetch_weights

    failures = []
    for repository in repositories:
        try:
            return fetch_weights(repository, file_name, _SUFFIXES)
        except InputError as error:
            failures.append(str(error))
    raise InputError("\n".join(failures))


def load_start(network: nn.Module, design: Architecture, path: Path) -> None:
    """Load the file that `start_file` gave. All that it is meant to fill must be in it."""
    if not design.weights:
        from medpodium.models.networks.pretrained import load_encoder

        return load_encoder(network, design, path)
    tensors = read_tensors(path)
    if isinstance(network, OwnNetwork):
        network = network.own
    elif isinstance(network, Classifier) and design.baseline in ERDES:
        tensors = erdes.with_our_keys(tensors)
    wanted = network.state_dict().keys()
    fittest = max(
        (under(each, tensors) for each in _PREFIXES), key=lambda t: len(wanted & t.keys())
    )
    if design.takes_encoder and not wanted & fittest.keys():
        raise FileError(path, "holds no such whole network. For an encoder, use 'encoder_weights'")
    return load_strictly(network, fittest, path, f"'{Path(design.baseline).name}'")
