"""The kinds of method that a config can enter for a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt

from medpodium.config import paths
from medpodium.config.architectures import NETWORKS
from medpodium.config.base import ONE_OR_MANY, keys_of, require_choice
from medpodium.config.derived import FROM_MASKS, Ensemble, FromMasks
from medpodium.config.method import BaseMethod, Outsider, Setting, require_kind
from medpodium.config.networks import Network
from medpodium.config.outside import Command, Onnx, PythonClass
from medpodium.config.tasks import Measurement, Segmentation
from medpodium.io.submitted import split_at_archive

DEMO_TEAMS = ("careful", "hasty", "broken")
# The kinds of task that each baseline serves.
TRIVIAL: dict[str, tuple[str, ...]] = {
    "majority": ("classification", "segmentation"),
    "constant": ("classification", "segmentation"),
    "mean": ("measurement",),
    "line": ("measurement",),
}


class Predictions(Outsider):
    """Predictions made elsewhere."""

    ANSWERS = "unpacked"
    PATHS = {"predictions"}

    predictions: Annotated[list[str], ONE_OR_MANY, Field(min_length=1, max_length=100)]
    """A table, a folder or an archive. A list of them is several runs, shown as one row."""

    def runs(self) -> Mapping[str, BaseMethod]:
        if len(self.predictions) == 1:
            return {"": self}
        return {
            str(number): self.model_copy(update={"predictions": [path]})
            for number, path in enumerate(self.predictions, 1)
        }

    def check(self, setting: Setting) -> None:
        for path in self.predictions:
            if not paths.is_demo(path):
                _require_predictions(Path(path), isinstance(setting.task, Segmentation))
            elif setting.made_up:
                require_choice("team", path, (f"demo:{team}" for team in DEMO_TEAMS))
            else:
                raise ValueError(f"'{path}' is a made-up team, which needs 'data: demo'")
        if len(set(self.predictions)) < len(self.predictions):
            raise ValueError("'predictions' lists one path twice")
        super().check(setting)


def _require_predictions(path: Path, masks: bool) -> None:
    if not split_at_archive(path):
        paths.require_path(path, folder=True if masks else None)


class Trivial(BaseMethod):
    """A baseline that never looks at an image."""

    ANSWERS = "guesses"

    baseline: str
    """`majority`, `constant`, `mean` or `line`."""
    label: NonNegativeInt = 0
    """The label that `constant` gives to every case or pixel."""

    def check(self, setting: Setting) -> None:
        task = setting.task
        require_kind(self.baseline, TRIVIAL, task)
        if self.label and self.baseline != "constant":
            raise ValueError("only the baseline 'constant' takes a 'label'")
        if isinstance(task, Measurement):
            if self.baseline == "line" and not task.covariate:
                raise ValueError("'line' needs a 'covariate' in the task's definition")
            return
        labels = [0, *task.labels] if isinstance(task, Segmentation) else range(len(task.classes))
        require_choice("label", str(self.label), map(str, labels))


AnyMethod = Predictions | Trivial | Network | Onnx | PythonClass | Command | Ensemble | FromMasks
_KINDS: dict[str, type[AnyMethod]] = {
    "predictions": Predictions,
    "onnx": Onnx,
    "python": PythonClass,
    "command": Command,
    "ensemble": Ensemble,
}


def parse_method(fields: object) -> AnyMethod:
    """A method of the kind that its keys imply."""
    if not isinstance(fields, dict) or not fields:
        raise ValueError("a method looks like {predictions: PATH} or {baseline: NAME}")
    for key, kind in _KINDS.items():
        if key in fields:
            return kind.model_validate(fields)
    if "baseline" in fields:
        return _parse_baseline(fields)
    for key in fields:
        require_choice("key", key, keys_of(*_KINDS.values(), Trivial, Network))
    raise ValueError(f"a method needs one of the keys baseline, {', '.join(_KINDS)}")


def _parse_baseline(fields: dict[str, Any]) -> AnyMethod:
    if paths.is_class(str(fields["baseline"])):
        return Network.model_validate(fields)
    name = str(fields["baseline"]).lower()
    require_choice("baseline", name, [*TRIVIAL, *FROM_MASKS, *NETWORKS])
    kind = Trivial if name in TRIVIAL else FromMasks if name in FROM_MASKS else Network
    return kind.model_validate(fields | {"baseline": name})


Method = Annotated[AnyMethod, BeforeValidator(parse_method)]
