"""Where a benchmark's data comes from."""

from dataclasses import dataclass
from pathlib import Path

from medpodium.config import paths
from medpodium.config.base import Settings
from medpodium.config.definition import Definition, Evaluation
from medpodium.config.download import Download
from medpodium.config.tasks import AnyTask
from medpodium.io.archives import ARCHIVE_SUFFIXES, is_archive
from medpodium.io.tables import read_table

_DOWNLOAD = "download"
_PRIVATE = "The scored cases are an organiser's own test set."


class DataSettings(Settings):
    """The keys of a run's benchmark that name its data."""

    data: str | None = None
    """A folder, an archive, `download`, or `demo` for made-up data. The layout `table` needs none,
    unless its `cases` lies in an archive or a download."""
    test: str | None = None
    """A private test set in the layout of `data`: a folder, an archive, or a second table of
    cases. It alone is scored, and baselines train on `data`, which may then be left out."""


@dataclass(frozen=True)
class DataSource:
    origin: Path | Download | None  # a path is that of a folder, an archive or a table of cases
    test: Path | None = None
    made_up: bool = False
    folds_file: Path | None = None


def locate_data(run: DataSettings, definition: Definition) -> DataSource:
    if run.data == paths.DEMO and not definition.cases:
        if run.test:
            raise ValueError("'test' needs real data, or none, and 'data: demo' is made up")
        return DataSource(None, made_up=True)
    origin = _origin(run, definition)
    if not run.test:
        folds_file = Path(definition.folds_file) if definition.folds_file else None
        return DataSource(origin, folds_file=folds_file)
    test = _existing("test", Path(run.test), table=bool(definition.cases))
    if isinstance(origin, Path) and origin.samefile(test):
        if run.data:
            raise ValueError("'data' and 'test' are the same. To train nothing, leave 'data' out.")
        return DataSource(None, test)
    return DataSource(origin, test)


def _origin(run: DataSettings, definition: Definition) -> Path | Download | None:
    if run.data == _DOWNLOAD:
        return _download(definition)
    if definition.cases and not run.data:
        paths.require_path(Path(definition.cases), folder=False)
        return Path(definition.cases)
    if not run.data:
        if not run.test:
            raise ValueError(
                "the key 'data' is missing. Give a folder, an archive, 'download' or 'demo'."
            )
        return None
    if definition.cases and not is_archive(Path(run.data)):
        raise ValueError("'data' is not needed: the definition's 'cases' names the files")
    return _existing("data", Path(run.data), table=False)


def _download(definition: Definition) -> Download:
    download = definition.download
    if download and download.source:
        return download
    where = f"Register at {download.page}, get it there," if download else "Get it by hand,"
    raise ValueError(
        f"{definition.title} cannot be downloaded for you. {where} and give the archive as 'data'."
    )


def _existing(key: str, path: Path, table: bool) -> Path:
    paths.require_path(path)
    if not (table or path.is_dir() or is_archive(path)):
        raise ValueError(f"'{key}' must be a folder or an archive ({' '.join(ARCHIVE_SUFFIXES)})")
    return path


def choose_evaluation(run: DataSettings, definition: Definition) -> Evaluation:
    if run.test:
        return "test_set"
    evaluation = definition.evaluation or "cross_validation"
    table = definition.cases if not run.data else None  # one in an archive cannot be read yet
    if table and "split" in read_table(Path(table), ["case"], ["split"]):
        if definition.evaluation not in (None, "test_set"):
            raise ValueError(f"{table} has a 'split' column, which {evaluation} ignores")
        evaluation = "test_set"
    return evaluation


def with_private_test(definition: Definition, data: DataSource) -> Definition:
    """The definition, less what it says of official test cases, if others are scored."""
    if not data.test:
        return definition
    tasks = {}
    for name, task in definition.tasks.items():
        # A user's count of test cases may be of either set, so nothing can be expected.
        known = data.origin and not (definition.cases and "test" in task.counts)
        published = task.published and task.published.model_copy(update={"differs": _PRIVATE})
        changes = {"counts": _training_counts(task) if known else {}, "published": published}
        tasks[name] = task.model_copy(update=changes)
    caveats = [_PRIVATE, *definition.caveats]
    return definition.model_copy(update={"tasks": tasks, "caveats": caveats})


def _training_counts(task: AnyTask) -> dict[str, int | list[int]]:
    """The official counts, once every case outside the validation set is for training."""
    counts = task.counts
    if not counts.keys() & {"train", "val", "test"}:
        return {"train": counts["all"]} if counts else {}
    expected: dict[str, int | list[int]] = {"val": counts["val"]} if "val" in counts else {}
    match counts.get("train"), counts.get("test", 0):
        case list() as train, list() as test:
            expected["train"] = [sum(pair) for pair in zip(train, test, strict=True)]
        case int() | list() as train, test:
            expected["train"] = sum(n if isinstance(n, int) else sum(n) for n in (train, test))
    return expected
