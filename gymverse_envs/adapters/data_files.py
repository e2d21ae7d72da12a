"""The rows of a JSON Lines, JSON, CSV or Parquet file."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gymverse_envs.core.errors import UsageError, describe, require_extra

Row = dict[str, Any]

_SEPARATORS = ",;\t|"
_MOST_CELL_CHARACTERS = 2**27
_LINES_ABOVE_HEADER = 20
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")


def is_data_file(name: object) -> bool:
    return isinstance(name, str | Path) and str(name).strip().lower().endswith(_SUFFIXES)


def column_key(name: str) -> str:
    """Spellings of a column's name that mean the same have the same key."""
    return "_".join(name.lower().replace("-", " ").split())


def read_rows(path: Path, needed: str) -> list[Row]:
    """Each row has every column. In a CSV file, the header is the first line with the column that is `needed`."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            require_extra("train", "A Parquet file", "pyarrow")
            from pyarrow import parquet

            return parquet.read_table(path).to_pylist()
        text = path.read_bytes().decode("utf-8-sig")
        rows = list(_csv_rows(text, needed) if suffix in (".csv", ".tsv") else _json_rows(text))
    except UnicodeDecodeError:
        raise UsageError(f'{path} is not in UTF-8. Save it so; in a spreadsheet, choose "CSV UTF-8".') from None
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}.") from None
    except UsageError:
        raise
    except (OSError, ValueError, csv.Error, RecursionError) as error:
        raise UsageError(f"{path} cannot be read. {describe(error).removeprefix('ValueError: ')}") from None
    columns = dict.fromkeys(name for row in rows for name in row)
    return [columns | row for row in rows]


def _json_rows(text: str) -> Iterator[Row]:
    """One object after another, whatever lies between them, or lists of such."""
    decoder, place = json.JSONDecoder(), 0
    while (place := _skipped(text, place)) < len(text):
        try:
            found, end = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise ValueError(f"Line {error.lineno} is not JSON: {error.msg}.") from None
        for row in found if isinstance(found, list) else [found]:
            if not isinstance(row, dict):
                line = text.count("\n", 0, place) + 1
                raise ValueError(f'Line {line} must hold an object, such as {{"prompt": "..."}}.')
            yield row
        place = end


def _skipped(text: str, place: int) -> int:
    while text[place : place + 1].isspace():
        place += 1
    return place


def _csv_rows(text: str, needed: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_CELL_CHARACTERS))
    lines = io.StringIO(text, newline="").readlines()
    start, separator = _header(lines, needed)
    reader = csv.reader(lines[start:], delimiter=separator, strict=True)
    names = [name.strip() for name in next(reader, [])]
    if twice := [name for name in names if name and list(map(column_key, names)).count(column_key(name)) > 1]:
        raise ValueError(f"It has the column {twice[0]} twice. Rename one.")
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(names) :])):
                raise csv.Error(f"it has more cells than the header. Put a cell that holds {separator!r} in quotes")
            if any(cells := [cell.strip().replace("\r\n", "\n") for cell in cells]):
                if any(names[len(cells) :]):
                    raise csv.Error(f"it has no cell for the column {names[len(cells)]}")
                yield {name: cell for name, cell in zip(names, cells, strict=False) if name}
    except csv.Error as error:
        raise ValueError(f"Mend line {start + reader.line_num}: {error}.") from None


def _header(lines: list[str], needed: str) -> tuple[int, str]:
    """Its place, and the separator that cuts it into most columns. A title may stand above it."""
    found = [
        (column_key(needed) in map(column_key, cells), -place, len(cells), separator == ",", separator)
        for place, line in enumerate(islice(lines, _LINES_ABOVE_HEADER))
        for separator in _SEPARATORS
        if any(cells := next(csv.reader([line], delimiter=separator), []))
    ]
    _, place, *_, separator = max(found, default=(False, 0, 0, True, ","))
    return -place, separator
