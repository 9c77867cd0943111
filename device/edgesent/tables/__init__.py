"""The one reader and writer of users' files. Whatever its format, a file is a `Table`."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

TEXT_COLUMNS = ("text", "sentence", "review", "comment", "feedback", "message", "content", "tweet")
LABEL_COLUMNS = ("label", "sentiment", "class", "polarity", "target", "category", "rating", "stars")


class Row(NamedTuple):
    line: int
    cells: list[str]
    values: list[Any] | None = None
    """The cells with their types, if the format has types."""


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[str]
    rows: Iterator[Row]
    skipped: Counter[str] = field(default_factory=Counter)
    """What is not among the rows, by reason. It is complete once they have been read."""
    delimiter: str | None = None
    has_byte_order_mark: bool = False
    schema: Any = None
    """Parquet's."""


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    delimiter: str | None = None
    has_header: bool | None = None


def plain(name: str) -> str:
    return name.removeprefix("\ufeff").strip().casefold()


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def typed_row(line: int, values: list[Any]) -> Row:
    return Row(line, [_cell_text(value) for value in values], values)


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas leaves NaN in an empty cell
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)
