"""JSON Lines: an object a line, whose keys are the columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

import orjson

from edgesent.errors import DataError
from edgesent.tables import Table, plain, typed_row

_MAX_COLUMNS = 1000
# orjson would round such a number, and it may be an id.
_LONG_NUMBER = re.compile(r"\d{19}")


def read(source: str, lines: Callable[[], Iterable[str]]) -> Table:
    """It reads the lines twice, since the last may be the first to have some key."""
    keys: dict[str, Any] = {}
    for _, record in _records(source, lines()):
        keys |= record
        if len(keys) > _MAX_COLUMNS:
            raise DataError(f"{source} has over {_MAX_COLUMNS:,} different keys")
    if not keys:
        raise DataError(f"{source} has no rows")
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(plain(key), []).append(key)
    columns = list(spellings.values())
    # "Text" and "text" are one column, unless some line has both.
    if len(columns) < len(keys) and any(
        len(set(map(plain, record))) < len(record) for _, record in _records(source, lines())
    ):
        columns = [[key] for key in keys]
    position = {key: at for at, column in enumerate(columns) for key in column}

    def values_of(record: dict[str, Any]) -> list[Any]:
        values = [None] * len(columns)
        for key, value in record.items():
            values[position[key]] = value
        return values

    rows = (typed_row(line, values_of(record)) for line, record in _records(source, lines()))
    return Table(source, [column[0] for column in columns], rows)


def write(table: Table, file: TextIO) -> None:
    if len(set(table.columns)) < len(table.columns):
        raise DataError(f"{table.source} has two columns of one name, which JSON cannot hold")
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for _, cells, values in table.rows:
        known = (value if value == value else None for value in values or cells)
        file.write(encode(dict(zip(table.columns, known, strict=True))) + "\n")


def _records(source: str, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        if line.lstrip().startswith("["):
            raise DataError(
                f"{source}, line {number}: an array; write one JSON object on each line"
            )
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise DataError(
                f"{source}, line {number}, column {error.colno}: not a JSON object ({error.msg})"
            ) from None
        if not isinstance(record, dict):
            raise DataError(
                f"{source}, line {number}: not a JSON object; each line must look like "
                '{"text": "...", "label": "..."}'
            )
        yield number, json.loads(line) if _LONG_NUMBER.search(line) else record
