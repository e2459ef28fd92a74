"""Methods that bring their own code or model, which the pipeline runs."""

from medpodium.config.method import Outsider


class Onnx(Outsider):
    """A model in an ONNX file."""

    ANSWERS = "onnx"
    PATHS = {"onnx"}

    onnx: str
    """The file."""


class PythonClass(Outsider):
    """A class in HRDC's `model.py` format."""

    ANSWERS = "python"
    PATHS = {"python"}

    python: str
    """The folder or zip that holds `model.py`."""


class Command(Outsider):
    """Any program."""

    ANSWERS = "command"
    PATHS = {"folder"}

    command: str
    """The command, which runs once a case."""
    folder: str = "."
    """Where it runs. By default, the folder of the config file."""
