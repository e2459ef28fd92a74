"""Tables as people save them. Every cell is text until a caller asks for numbers."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from medpodium.io.errors import FileError, nearest
from medpodium.io.folders import whole_file

MOST_ROWS = 5_000_000
_MOST_BYTES_A_ROW = 200  # on average, in a table at the limit
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 30
_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"]
_DECIMAL_COMMA = r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?"
# Thousands that cannot be taken for decimals: 1,038.2 and 1.038,2, or set apart by spaces.
_GROUPED = r"[+-]?\d{1,3}(?:(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+|(?:[ \xa0']\d{3})+(?:[.,]\d+)?)"
_GROUP_MARK = r"[ \xa0']|[.,](?=.*[.,])"
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2}[,.]\d{3}"


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    unnamed: str | None = None,
    most_rows: int = MOST_ROWS,
) -> pd.DataFrame:
    """Read a delimited file as text, indexed by line number.

    The header is the first line that names every required column. Required and optional columns
    come back spelt as asked for, and the others as written. Columns with no name are dropped,
    except that the first stands in for the column `unnamed` where the header lacks that.
    """
    try:
        _require_within_limits(path, most_rows)
        line, separator, header = _find_header(path, required, optional, unnamed)
        cells = _read_cells(path, line, separator, len(header))
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FileError(path, "is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise FileError(path, f"is not a regular table: {str(error).strip()}") from error
    if unnamed and unnamed not in header:
        if cells[0].str.isdecimal().all() and (cells[0].astype(float).diff().iloc[1:] == 1).all():
            raise FileError(path, f"has no column '{unnamed}': its first one only numbers the rows")
        header[0] = unnamed
    table = cells.set_axis(header, axis="columns")[[name for name in header if name]]
    table.attrs["separator"] = separator
    return table


def _require_within_limits(path: Path, most_rows: int) -> None:
    size, rows = path.stat().st_size, 0
    if size > most_rows * _MOST_BYTES_A_ROW:
        raise FileError(path, f"is over the limit of {most_rows * _MOST_BYTES_A_ROW:,} bytes")
    if size > most_rows:
        with path.open("rb") as file:
            while (block := file.read(1 << 20)) and rows <= most_rows:
                rows += max(block.count(b"\n"), block.count(b"\r"))
    if rows > most_rows:
        raise FileError(path, f"is over the limit of {most_rows:,} rows")


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _find_header(
    path: Path, required: Sequence[str], optional: Sequence[str], unnamed: str | None
) -> tuple[int, str, list[str]]:
    wanted = (*required, *optional)
    spelling = {_fold(name): name for name in wanted} | {name: name for name in wanted}
    with path.open(encoding="utf-8-sig") as file:
        lines = [line for _ in range(_HEADER_SEARCH_LINES) if (line := file.readline(1 << 20))]
    candidates = []
    for number, line in enumerate(lines):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [
                spelling.get(cell) or spelling.get(_fold(cell), cell.strip()) for cell in cells
            ]
            stand_in = [unnamed] if header[:1] == [""] and any(header) else []
            if all(name in header or name in stand_in for name in required):
                _refuse_repeats(path, header)
                return number, separator, header
            candidates.append(header)
    raise FileError(path, _explain_header(candidates, required))


def _refuse_repeats(path: Path, header: list[str]) -> None:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise FileError(path, f"has two columns named '{name}'")


def _explain_header(candidates: list[list[str]], required: Sequence[str]) -> str:
    if not any(map(any, candidates)):
        return "is empty"
    header = max(candidates, key=lambda cells: (len(set(cells) & set(required)), len(cells)))
    absent = next(name for name in required if name not in header)
    guess = nearest(absent, set(header) - set(required))
    found = f"Is '{guess}' meant?" if guess else f"Its header is: {', '.join(header)[:200]}"
    return f"has no column '{absent}'. {found}"


def _read_cells(path: Path, header_line: int, separator: str, width: int) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig") as file:
        for _ in range(header_line):  # pandas would let a quote in a title swallow the header
            file.readline()
        # One spare column takes a separator at the end of a row, and shows a cell too many.
        cells = pd.read_csv(
            file,
            sep=separator,
            names=range(width + 1),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).apply(lambda column: column.str.strip())
    if not isinstance(cells.index, pd.RangeIndex):  # pandas makes an index of cells too many
        raise FileError(path, "has a quote in its header that does not end on that line")
    cells.index += header_line + 1
    overfull = cells.index[cells.pop(width) != ""]
    if len(overfull):
        raise FileError(path, f"line {overfull[0]} has more cells than the header's {width}")
    is_header = (cells == cells.iloc[0]).all(axis="columns")  # joined files repeat it
    return cells[~is_header & (cells != "").any(axis="columns")]


def is_blank(cells: pd.Series) -> pd.Series:
    """Which cells say that there is no value."""
    return cells.str.casefold().isin(_BLANKS)


def parse_numbers(cells: pd.Series, path: Path) -> pd.Series:
    """A column of `read_table` as floats, NaN where a cell is blank or no finite number."""
    numbers = _plain_numbers(cells)
    others = cells[numbers.isna()]
    with_comma = others[others.str.fullmatch(_DECIMAL_COMMA)]
    if len(with_comma):
        _refuse_thousands(cells, with_comma, path)
    others = others.mask(
        others.str.fullmatch(_GROUPED), others.str.replace(_GROUP_MARK, "", regex=True)
    )
    return numbers.fillna(_plain_numbers(others.str.replace(",", ".")))


def _plain_numbers(cells: pd.Series) -> pd.Series:
    # to_numeric tells numbers from words, but only astype rounds the last digit right.
    valid = np.isfinite(pd.to_numeric(cells, errors="coerce").astype(float))
    try:
        return cells.where(valid).astype(float)
    except ValueError:  # to_numeric alone takes '1e 5'
        return cells.where(valid & ~cells.str.contains(r"[eE]\s|\x00")).astype(float)


def _refuse_thousands(cells: pd.Series, with_comma: pd.Series, path: Path) -> None:
    """1,250 is a decimal only beside semicolons or plain decimal commas, and no decimal point."""
    doubtful = cells[cells.str.fullmatch(_MAYBE_THOUSANDS)]
    has_points = cells.str.contains(".", regex=False).any()
    is_settled = cells.attrs.get("separator") == ";" or len(doubtful) < len(with_comma)
    if len(doubtful) and (has_points or not is_settled):
        line, cell = doubtful.index[0], doubtful.iloc[0]
        raise FileError(
            path,
            f"line {line}: the {'comma' if ',' in cell else 'point'} in '{cell}' may mark decimals "
            "or thousands. Write a decimal point and no other mark.",
        )


def require_numbers(cells: pd.Series, path: Path) -> pd.Series:
    """Like `parse_numbers`, but a cell that is neither blank nor a number is an error."""
    numbers = parse_numbers(cells, path)
    words = cells[numbers.isna()]
    words = words[~is_blank(words)]
    if len(words):
        raise FileError(
            path, f"line {words.index[0]}: '{words.iloc[0]}' under '{cells.name}' is not a number"
        )
    return numbers


def one_row_each(table: pd.DataFrame, keys: Sequence[str], path: Path) -> pd.DataFrame:
    """Drop rows that repeat another. Two rows with the same keys must not disagree."""
    table = table.drop_duplicates()
    clashes = table[table.duplicated(list(keys), keep=False)]
    if len(clashes):
        key = clashes.iloc[0][list(keys)]
        first, second = clashes.index[(clashes[list(keys)] == key).all(axis="columns")][:2]
        name = ", ".join(map(str, key))
        raise FileError(path, f"lines {first} and {second} give '{name}' different values")
    return table


def write_table(table: pd.DataFrame, path: Path, exact: bool = False) -> None:
    """Write CSV, whole or not at all. Numbers keep twelve digits, or all if a stage reads them."""
    with whole_file(path) as draft:
        table.to_csv(
            draft, index=False, float_format=None if exact else "%.12g", lineterminator="\n"
        )


def load_table(
    path: Path, numbers: Sequence[str] = (), flags: Sequence[str] = (), text: str = "str"
) -> pd.DataFrame:
    """Read a file of `write_table` back. Columns are text unless named as numbers or flags."""
    header = pd.read_csv(path, nrows=0).columns
    kinds = dict.fromkeys(header, text) | dict.fromkeys(numbers, "float64")
    return pd.read_csv(
        path,
        dtype=kinds | dict.fromkeys(flags, "bool"),
        keep_default_na=False,
        na_values={name: [""] for name in numbers},
        float_precision="round_trip",
    )
