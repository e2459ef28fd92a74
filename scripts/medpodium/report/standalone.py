"""All that `medpodium rank` writes: the ranking's tables, and its report."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from medpodium.io.errors import FileError
from medpodium.io.tables import write_table
from medpodium.report.html import write_text
from medpodium.report.page import write_report
from medpodium.report.results import MAIN_TABLES, BenchmarkResults, TaskResults
from medpodium.report.table import without_formulas

# Lists the last run's figures and tables, since the folder may hold the user's own files too.
_WRITTEN = ".medpodium-files"


def write_ranking(
    tables: Mapping[str, pd.DataFrame],
    source: Path,
    folder: Path,
    lower_is_better: bool = False,
    missing: float | None = None,
) -> TaskResults:
    """Write the tables of `rank_table`, which read `source`, and draw `index.html` from them."""
    paths = {
        stem: folder / ("" if stem in MAIN_TABLES else "analysis") / f"{stem}.csv"
        for stem in tables
    }
    is_exported = source.resolve().parent == (folder / "tables").resolve()
    if is_exported or source.resolve() in [path.resolve() for path in paths.values()]:
        raise FileError(source, "lies where results would replace it. Choose another --out.")
    results = TaskResults(
        key="",
        title=source.stem,
        tables={stem: _plain(table) for stem, table in tables.items()},
        lower_is_better=lower_is_better,
        missing=missing,
    )
    written = write_report([BenchmarkResults("", source.stem, [results])], folder)
    for stem, table in tables.items():
        write_table(without_formulas(table), paths[stem])
    _forget_others(folder, {path.relative_to(folder).as_posix() for path in written})
    return results


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Floats and text only, as in a table that was read back from its file."""
    is_number = pd.api.types.is_numeric_dtype
    return table.astype({name: float if is_number(table[name]) else str for name in table})


def _forget_others(folder: Path, written: set[str]) -> None:
    record = folder / _WRITTEN
    stale = set(record.read_text("utf-8").splitlines()) - written if record.exists() else set()
    for path in [*folder.glob("figures/*"), *folder.glob("tables/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_text("".join(f"{name}\n" for name in sorted(written)), record)
