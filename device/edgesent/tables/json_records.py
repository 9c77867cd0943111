"""JSON Lines and JSON, as records whose keys are the columns. A nested key has a dotted name."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from edgesent.errors import DataError
from edgesent.limits import MAX_JSON_DEPTH, MAX_LINE_CHARACTERS, is_too_deep
from edgesent.tables import (
    NOT_FINITE,
    ReadOptions,
    Row,
    Table,
    fold_name,
    table_suffix,
    to_json,
    typed_row,
)
from edgesent.tables.checks import check_width, too_deep
from edgesent.tables.layout import tabulate
from edgesent.tables.text import decoded, encoded, lines_of

_decode = json.JSONDecoder(parse_constant=NOT_FINITE.get).decode
# An object that ends with its line, and then another.
_TWO_LINES = re.compile(r"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_SNIFFED_CHARACTERS = 50_000

Record = dict[str, Any]


def read(path: Path, file: BinaryIO, options: ReadOptions) -> Table:
    text = decoded(file, options.encoding)
    if _is_json_lines(path, text):
        return _table(str(path), lambda: _parse_lines(path, text))
    from edgesent.tables.json_document import find_rows

    rows = find_rows(str(path), text, options.sheet)
    if isinstance(rows, list):
        return tabulate(str(path), (typed_row(*row) for row in enumerate(rows, start=1)), options)
    return replace(_table(str(path), lambda: enumerate(rows(), start=1)), is_json_document=True)


def write(path: Path, file: BinaryIO, table: Table) -> None:
    """JSON Lines, except that a .json document is written as an array."""
    if len(set(table.columns)) < len(table.columns):
        raise DataError(f"{table.source} has two columns of one name, which JSON cannot hold")
    records = (to_json(_record_of(table, row)) for row in table.rows)
    with encoded(file) as text:
        if table.is_json_document and table_suffix(path) == ".json":
            text.write("[")
            text.writelines(f"{',' * (at > 0)}\n{record}" for at, record in enumerate(records))
            text.write("\n]\n")
        else:
            text.writelines(f"{record}\n" for record in records)


def _record_of(table: Table, row: Row) -> Record:
    values = [value if value == value else None for value in row.values or row.cells]  # not NaN
    own = dict(zip(table.columns, values, strict=False)) if row.record is None else row.record
    return own | dict(zip(table.added, values[len(table.columns) :], strict=True))


def _is_json_lines(path: Path, text: TextIO) -> bool:
    start = text.read(_SNIFFED_CHARACTERS).lstrip()
    if start.startswith("["):
        return False
    if not start or table_suffix(path) != ".json":
        return True
    start += text.readline(MAX_LINE_CHARACTERS) + text.read(_SNIFFED_CHARACTERS)
    return bool(_TWO_LINES.match(start))


def _table(source: str, records: Callable[[], Iterable[tuple[int, Record]]]) -> Table:
    """This reads the records twice, since the last may be the first to have some key."""
    keys: Record = {}
    for _, record in records():
        keys |= _flatten(record)
        check_width(source, len(keys))
    if not keys:
        raise DataError(f"{source} has no rows")
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(fold_name(key), []).append(key)
    columns = list(spellings.values())
    # "Text" and "text" are one column, unless some record has both.
    flat_records = (_flatten(record) for _, record in records())
    if len(columns) < len(keys) and any(len(set(map(fold_name, r))) < len(r) for r in flat_records):
        columns = [[key] for key in keys]
    position = {key: at for at, column in enumerate(columns) for key in column}

    def rows() -> Iterator[Row]:
        for line, record in records():
            values = [None] * len(columns)
            for key, value in _flatten(record).items():
                values[position[key]] = value
            yield typed_row(line, values, record)

    return Table(source, [column[0] for column in columns], rows())


def _flatten(record: Record, prefix: str = "") -> Record:
    flat: Record = {}
    for key, value in record.items():
        if value and isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _parse_lines(path: Path, text: TextIO) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines_of(path, text), start=1):
        if not line.strip():
            continue
        try:
            record = _decode(line)
        except json.JSONDecodeError as error:
            raise DataError(
                f"{path}, line {number}, column {error.colno}: not a JSON object ({error.msg})"
            ) from None
        except RecursionError:
            raise too_deep(f"{path}, line {number}") from None
        except ValueError:
            raise DataError(f"{path}, line {number} has a number with too many digits") from None
        if not isinstance(record, dict):
            raise DataError(
                f"{path}, line {number}: not a JSON object; each line must look like "
                '{"text": "...", "label": "..."}'
            )
        if line.count("{") + line.count("[") > MAX_JSON_DEPTH and is_too_deep(record):
            raise too_deep(f"{path}, line {number}")
        yield number, record
