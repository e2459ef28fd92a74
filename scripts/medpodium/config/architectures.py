"""Which network a method builds, and the weights that it starts from."""

from pydantic import PositiveInt

from medpodium.config.base import Settings
from medpodium.config.method import Setting, require_kind

# The kinds of task that each network serves.
NETWORKS: dict[str, tuple[str, ...]] = {
    "small_cnn": ("classification", "measurement"),
    "small_unet": ("segmentation",),
}


class Architecture(Settings):
    """The settings that shape a network."""

    baseline: str
    """`small_cnn` or `small_unet`."""
    width: PositiveInt = 16
    """The number of channels of the first layer."""

    def check_architecture(self, setting: Setting) -> None:
        require_kind(self.baseline, NETWORKS, setting.task)
