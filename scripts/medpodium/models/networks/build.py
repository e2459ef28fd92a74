"""Building a network from its settings, and loading the weights that it starts from.

A network takes values from 0 to 1, as (cases, channels, *size), and gives logits, as
(cases, outputs) or (cases, outputs, *size). timm and MONAI take seconds to import, so each module
is imported only by the network that needs it.
"""

from pathlib import Path

from torch import nn

from medpodium.config.architectures import Architecture, is_file
from medpodium.io.errors import InputError
from medpodium.models.networks.parts import Shape
from medpodium.models.networks.small import SmallCNN, SmallUNet
from medpodium.models.networks.tensors import load_strictly, read_tensors, under

_SMALL_WIDTH = 16
_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt")


def build_network(design: Architecture, shape: Shape) -> nn.Module:
    """The network, with a random start. Nothing is downloaded."""
    match family := design.family(shape.kind, len(shape.size)):
        case "small_cnn" | "small_unet":
            small = SmallCNN if family == "small_cnn" else SmallUNet
            return small(shape.size, shape.channels, shape.outputs, design.width or _SMALL_WIDTH)
        case "classifier":
            from medpodium.models.networks.encoders import classifier

            return classifier(design, shape)
        case "decoder":
            from medpodium.models.networks.decoders import Segmenter

            return Segmenter(design, shape)
        case "unet3d" | "unetplusplus3d":
            from medpodium.models.networks.volumes import UNet3D, UNetPlusPlus3D

            return (UNet3D if family == "unet3d" else UNetPlusPlus3D)(design, shape)
    raise InputError(f"'{design.baseline}' cannot be built.")


def encoder_of(network: nn.Module) -> nn.Module | None:
    """The part that `frozen` freezes."""
    encoder = getattr(network, "encoder", None)
    return encoder if isinstance(encoder, nn.Module) else None


def start_file(design: Architecture, task_name: str, channels: int) -> Path | None:
    """The file of weights to start from, downloaded if need be. None is a random start."""
    usual = "published" if design.takes_encoder else "none"
    source = design.weights or design.encoder_weights or usual
    if source == "none":
        return None
    if is_file(source):
        return Path(source)
    from medpodium.io.hub import fetch_weights

    if source != "published":
        owner, repository, *file = source.removeprefix("hf://").split("/")
        return fetch_weights(f"{owner}/{repository}", "/".join(file) or None, _SUFFIXES)
    from medpodium.models.networks.encoders import source_of

    encoder = source_of(design.encoder_name)
    if encoder.repository is None:
        raise InputError(
            f"The encoder '{design.encoder_name}' has no weights on the hub. Give a file as "
            "'encoder_weights', or 'none' for a random start."
        )
    return fetch_weights(encoder.repository, encoder.file_name, _SUFFIXES)


def load_start(network: nn.Module, design: Architecture, path: Path) -> None:
    """Load the file that `start_file` gave. All that it is meant to fill must be in it."""
    tensors = read_tensors(path)
    if design.weights:
        load_strictly(network, under("network.", tensors) or tensors, path, f"'{design.baseline}'")
    else:
        from medpodium.models.networks.pretrained import load_encoder

        load_encoder(network, network.encoder, tensors, path)
