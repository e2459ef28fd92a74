"""Loading an encoder's weights, under whatever names its publisher gave them."""

import re
import sys
from pathlib import Path
from typing import Any

from timm.models import adapt_input_conv
from torch import nn

from medpodium.config.architectures import Architecture
from medpodium.io.errors import FileError
from medpodium.models.networks.encoders import Encoder
from medpodium.models.networks.tensors import Tensors, load_strictly, read_tensors, under

# The layers that only served the task of pretraining.
_HEADS = re.compile(r"(fc|classifier|head|AuxLogits)[._]|op_threshs$")


def load_encoder(network: Any, design: Architecture, path: Path) -> None:
    """Strict: the file must fill the encoder, and hold no layer that timm's whole model lacks."""
    encoder: Encoder = network.encoder
    whole = encoder.outline()
    tensors = read_tensors(path, early_modules=encoder.name == "chexnet")
    if not design.scaling:  # the pipeline's own files tell how their input was scaled
        _take_over(encoder, ["mean", "std"], under("network.encoder.", tensors))
    # Early DenseNets have `norm.1` for `norm1`.
    tensors = {re.sub(r"(denselayer\d+\.\w+)\.(\d)", r"\1\2", key): tensors[key] for key in tensors}
    tensors = _in_timms_layout(_without_prefix(tensors, whole, path), whole, len(encoder.mean))
    ours = {_flat(key): key for key in encoder.body.state_dict()}
    unused = {_flat(key) for key in whole.state_dict()} - set(ours)
    kept = {
        ours.get(_flat(key), key): each
        for key, each in tensors.items()
        if _flat(key) in ours or not (_flat(key) in unused or _HEADS.match(key))
    }
    load_strictly(encoder.body, kept, path, f"the encoder '{encoder.name}'")
    if isinstance(network.head, nn.Sequential) and len(network.head) > 1:
        # A first hidden layer as wide as the file's classifier starts as that classifier.
        classes = under(f"{whole.pretrained_cfg['classifier']}.", tensors)
        _take_over(network.head[0], ["weight", "bias"], classes)


def _flat(key: str) -> str:
    """A key as it is in both a whole model and timm's wrappers, which give its maps."""
    return re.sub(r"^(body|model)\.", "", key).replace(".", "_")


def _without_prefix(tensors: Tensors, whole: nn.Module, path: Path) -> Tensors:
    """The part of a larger network that is the encoder, found by its first layer."""
    keys = [_flat(key) for key in whole.state_dict()]
    flat = {key.replace(".", "_"): key for key in tensors}
    prefixes = [given[: -len(keys[0])] for key, given in flat.items() if key.endswith(keys[0])]
    held = {
        prefix: sum(prefix.replace(".", "_") + key in flat for key in keys) for prefix in prefixes
    }
    best = [prefix for prefix, count in held.items() if count == max(held.values())]
    best = [prefix for prefix in best if held[prefix] > len(keys) / 2]
    if len(best) > 1:
        raise FileError(path, f"holds several such encoders, under {' and '.join(map(repr, best))}")
    return under(best[0], tensors) if best else tensors


def _in_timms_layout(tensors: Tensors, whole: nn.Module, channels: int) -> Tensors:
    # Among other things, this fits a transformer's position embeddings to the input's size.
    if convert := getattr(sys.modules[type(whole).__module__], "checkpoint_filter_fn", None):
        tensors = convert(tensors, whole)
    first = f"{whole.pretrained_cfg['first_conv']}.weight"  # type: ignore[index]
    if channels not in (1, 3) and first in tensors and tensors[first].shape[1] == 3:
        tensors[first] = adapt_input_conv(channels, tensors[first])
    return tensors


def _take_over(layer: nn.Module, keys: list[str], tensors: Tensors) -> None:
    """Load `keys` if the file has them all, in the layer's shapes."""
    if all(key in tensors and tensors[key].shape == getattr(layer, key).shape for key in keys):
        layer.load_state_dict({key: tensors[key] for key in keys}, strict=False)
