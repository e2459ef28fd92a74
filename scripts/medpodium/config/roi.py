"""How raw ultrasound clips are cropped to the eye."""

from medpodium.config.base import Settings


class Roi(Settings):
    """The detector that finds the globe."""
