"""Where a benchmark's data comes from."""

from dataclasses import dataclass
from pathlib import Path

from medpodium.config import paths
from medpodium.config.base import Settings
from medpodium.config.definition import Definition, Evaluation
from medpodium.io.tables import read_table


class DataSettings(Settings):
    """The keys of a run's benchmark that name its data."""

    data: str | None = None
    """The data folder, or `demo` for made-up data. Not needed with the layout `table`."""


@dataclass(frozen=True)
class DataSource:
    path: Path | None  # a folder or a table of cases; None for made-up data

    @property
    def made_up(self) -> bool:
        return self.path is None


def locate_data(run: DataSettings, definition: Definition) -> DataSource:
    return DataSource(_data_path(run, definition))


def _data_path(run: DataSettings, definition: Definition) -> Path | None:
    if definition.cases:
        if run.data:
            raise ValueError("'data' is not needed: the definition's 'cases' names the files")
        paths.require_path(Path(definition.cases), folder=False)
        return Path(definition.cases)
    if not run.data:
        raise ValueError("the key 'data' is missing. Give the data folder, or 'demo'.")
    if run.data == paths.DEMO:
        return None
    data = Path(run.data)
    if data.is_file() or (data.name == "download" and not data.exists()):
        raise ValueError("'data' must be a folder. Download and unpack the data set first.")
    paths.require_path(data, folder=True)
    return data


def choose_evaluation(run: DataSettings, definition: Definition) -> Evaluation:
    evaluation = definition.evaluation or "cross_validation"
    if definition.cases and "split" in read_table(Path(definition.cases), ["case"], ["split"]):
        if definition.evaluation not in (None, "test_set"):
            raise ValueError(f"{definition.cases} has a 'split' column, which {evaluation} ignores")
        evaluation = "test_set"
    return evaluation
