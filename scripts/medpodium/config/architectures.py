"""Which network a method builds, and the weights that it starts from."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from medpodium.config import own_class, paths
from medpodium.config.base import ONE_OR_MANY, Settings
from medpodium.config.definition import INPUT_SIZES
from medpodium.config.method import Setting

ERDES = ("resnet3d", "senet", "unet3d", "unetplusplus", "vnet", "swinunetr", "unetr", "vit")
DECODERS = ("unet", "unetplusplus", "dla")
HRDC = {"resnet34": "resnet34", "convnext": "convnext_base", "flair": "flair"}  # their encoders
# Encoders whose name is also that of a baseline: the encoder as a classifier.
_PLAIN = ("chexnet", "densenet121", "inception_v3", "resnet18", "resnet50")
_DEFAULT_ENCODER = "resnet50"
_SPELLINGS = {"inceptionv3": "inception_v3"} | {
    f"convnext{ending}": f"convnext_{size}"
    for size in ("tiny", "small", "base", "large")
    for ending in (size, size[0])
}

_WHOLE_IMAGE, _MASKS = ("classification", "measurement"), ("segmentation",)
_WITH_ENCODER = ("encoder", "encoder_weights", "scaling")
# Each family's baselines, the kinds of task and numbers of axes that it serves, and its keys.
_FAMILIES: dict[str, tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...], tuple[str, ...]]] = {
    "small_cnn": (("small_cnn",), _WHOLE_IMAGE, (2, 3), ("width",)),
    "small_unet": (("small_unet",), _MASKS, (2, 3), ("width",)),
    "erdes": (ERDES, _WHOLE_IMAGE, (3,), ()),
    "classifier": (("classifier", *HRDC, *_PLAIN), _WHOLE_IMAGE, (2,), (*_WITH_ENCODER, "head")),
    "decoder": (DECODERS, _MASKS, (2,), (*_WITH_ENCODER, "width", "depth", "decoder")),
    "unet3d": (("unet3d",), _MASKS, (3,), ("width", "depth", "norm")),
    "unetplusplus3d": (("unetplusplus",), _MASKS, (3,), ("width", "norm")),
}
NETWORKS = tuple(dict.fromkeys(name for names, *_ in _FAMILIES.values() for name in names))


def _in_timms_spelling(name: str) -> str:
    """`DenseNet-121` as `densenet121`, and `EfficientNet-B0` as `efficientnet_b0`."""
    name, dot, tag = name.strip().lower().partition(".")
    squashed = re.sub(r"[-_ ]", "", name)
    if re.fullmatch(r"(resnet|densenet|vgg)\d+", squashed):
        return squashed + dot + tag
    return _SPELLINGS.get(squashed, re.sub(r"[- ]", "_", name)) + dot + tag


def _linear_as_empty(given: Any) -> Any:
    return [] if isinstance(given, str) and given.lower() == "linear" else given


Width = Annotated[int, Field(ge=1, le=4096)]
Widths = Annotated[list[Width], ONE_OR_MANY, Field(max_length=5)]


class Architecture(Settings):
    """The settings that shape a network."""

    baseline: str
    """A [network's name](networks.md), or your own class as `file.py:Class`."""
    weights: str | None = None
    """Weights of the whole network: `published`, `hf://owner/repository[/file]` or a file."""
    encoder: Annotated[str, AfterValidator(_in_timms_spelling)] | None = None
    """`chexnet`, `flair`, or any of timm's models, such as `resnet50` or `resnet50.tv_in1k`."""
    encoder_weights: str | None = None
    """`published` (the default), `none`, `hf://owner/repository[/file]` or a file."""
    scaling: Literal["encoder", "unit"] | None = None
    """Whether pixels are scaled as in the encoder's pretraining, or stay between 0 and 1."""
    head: Annotated[Widths, BeforeValidator(_linear_as_empty, Any)] | None = None
    """The widths of a classifier's hidden layers, or `linear` for none."""
    width: Width | None = None
    """The channels at full size, which double on the way down. By default 16, or the recipe's."""
    depth: Annotated[int, Field(ge=2, le=5)] | None = None
    """How often a U-Net halves the image. By default 5, or the recipe's."""
    decoder: Annotated[Widths, Field(min_length=2)] | None = None
    """A 2-D decoder's widths, from coarse to fine. With fewer than `depth` it stops early."""
    norm: Literal["instance", "batch"] | None = None
    """The normalisation in a 3-D U-Net that segments. By default the recipe's."""
    arguments: Annotated[dict[str, JsonValue], AfterValidator(own_class.typed)] = {}
    """Further arguments for your own class."""

    @property
    def is_own(self) -> bool:
        return paths.is_class(self.baseline)

    @property
    def takes_encoder(self) -> bool:
        """Whether it is built on one of timm's models."""
        on_timm = (*_FAMILIES["classifier"][0], *DECODERS)
        return bool(self.encoder) or (self.baseline in on_timm and self.baseline not in ERDES)

    @property
    def encoder_name(self) -> str:
        """The encoder of a network that has one of timm's."""
        plain = self.baseline if self.baseline in _PLAIN else _DEFAULT_ENCODER
        return self.encoder or HRDC.get(self.baseline, plain)

    @property
    def start(self) -> str:
        """Where its first weights come from: `published`, `none`, the hub or a file."""
        return (
            self.weights or self.encoder_weights or ("published" if self.takes_encoder else "none")
        )

    def family(self, kind: str, axes: int) -> str:
        """What the baseline's name stands for in such a task: a key of _FAMILIES, or `own`."""
        if self.is_own:
            return "own"
        suited = {
            name: family
            for family, (names, kinds, served, _) in _FAMILIES.items()
            for name in names
            if kind in kinds and axes in served
        }
        if self.baseline not in suited:
            raise ValueError(
                f"'{self.baseline}' does no {kind} in {axes}-D. Choose from: {', '.join(suited)}."
            )
        return suited[self.baseline]

    def files(self) -> list[Path]:
        """The user's files whose content the network depends on."""
        code = own_class.sources(own_class.split(self.baseline)[0]) if self.is_own else []
        return code + [Path(source) for source in self._sources() if is_file(source)]

    def _sources(self) -> list[str]:
        return [source for source in (self.weights, self.encoder_weights) if source is not None]

    def check_architecture(self, setting: Setting) -> None:
        family = self.family(setting.task.kind, len(INPUT_SIZES[setting.benchmark.modality]))
        self._check_keys(("arguments",) if self.is_own else _FAMILIES[family][3])
        if self.is_own:
            paths.require_path(own_class.split(self.baseline)[0], folder=False)
        for source in self._sources():
            _check_source(source)
        if self.weights == "published" and (family, setting.benchmark.layout) != ("erdes", "erdes"):
            raise ValueError(
                "whole networks are published only for ERDES's eight, on its tasks. An encoder "
                "starts from its published weights by default."
            )

    def _check_keys(self, effective: tuple[str, ...]) -> None:
        for key in Architecture.model_fields:
            is_given = getattr(self, key) not in (None, {})
            if is_given and key not in ("baseline", "weights", *effective):
                raise ValueError(f"'{key}' has no effect on '{self.baseline}' in this task")
        needs_encoder = "encoder" in effective and self.baseline in ("classifier", "unetplusplus")
        if needs_encoder and not self.encoder:
            raise ValueError(f"'{self.baseline}' needs an 'encoder', such as resnet50")
        if self.baseline in _PLAIN and self.encoder_name.partition(".")[0] != self.baseline:
            raise ValueError(f"for '{self.encoder}', write 'baseline: classifier'")
        if self.weights not in (None, "none") and self.encoder_weights:
            raise ValueError("'weights' holds the encoder too, so leave out 'encoder_weights'")
        if self.weights == "none" and self.encoder_weights not in (None, "none"):
            raise ValueError("'weights: none' is a random start, so leave out 'encoder_weights'")
        if self.width and self.decoder:
            raise ValueError("'decoder' gives every width, so leave out 'width'")
        if self.depth and len(self.decoder or []) > self.depth:
            raise ValueError(f"at 'depth: {self.depth}', 'decoder' has {self.depth} widths at most")


def is_file(source: str) -> bool:
    """Whether a value of `weights` or `encoder_weights` is a path."""
    return source not in ("published", "none") and "://" not in source


def _check_source(source: str) -> None:
    if is_file(source):
        paths.require_path(Path(source), folder=False)
    elif "://" in source and not re.fullmatch(r"hf://[\w.-]+/[\w.-]+(/[^/]+)*", source):
        raise ValueError(
            f"'{source}' should look like hf://owner/repository or hf://owner/repository/file. "
            "Download weights from elsewhere yourself, and give their path."
        )
