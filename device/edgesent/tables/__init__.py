"""The one reader and writer of users' files. Whatever its format, a file is a `Table`.

To add a file format, write a module with `read` and `write`, and list it in `registry.FORMATS`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

TEXT_COLUMNS = {"text", "sentence", "review", "comment", "feedback", "message", "content", "tweet"}
TEXT_COLUMNS |= {"body"}
LABEL_COLUMNS = {"label", "sentiment", "class", "polarity", "target", "category", "rating", "star"}
RESULT_COLUMNS = {"sentiment": str, "confidence": float, "uncertain": bool, "error": str}
RESULT_COLUMNS |= {"language": str}
PARTS_COLUMN = "parts"
RESULT_PREFIX = "edgesent_"
"""A result column gets this prefix if the file already has a column of its name."""


class Row(NamedTuple):
    line: int
    cells: list[str]
    values: list[Any] | None = None
    """The cells with their types, if the format has types."""
    record: dict[str, Any] | None = None
    """The JSON object that the row came from, still nested."""
    number_formats: dict[int, str] | None = None
    """A workbook's number formats, by column."""


class Column(NamedTuple):
    at: int
    name: str
    cells: list[str]
    """Only those that are not empty."""


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[str]
    rows: Iterator[Row]
    skipped: Counter[str] = field(default_factory=Counter)
    """The rows that were left out, by reason. It is complete once all rows have been read."""
    warnings: list[str] = field(default_factory=list)
    """How a copy of this table will differ from its file."""
    header: list[str] = field(default_factory=list)
    """The header as the file has it, with its spaces and its empty cells."""
    added: dict[str, type] = field(default_factory=dict)
    """The names and types of the result columns, which come after `columns`."""
    delimiter: str | None = None
    needs_byte_order_mark: bool = False
    is_json_document: bool = False
    parquet_schema: Any = None

    @property
    def header_to_write(self) -> list[str]:
        return [*(self.header or self.columns), *self.added]


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    delimiter: str | None = None
    has_header: bool | None = None
    needs_labels: bool = True
    """If no labels are needed, a file may be a plain list of texts."""


def fold_name(name: str) -> str:
    """The form in which names are compared."""
    return name.removeprefix("\ufeff").strip().casefold()


def name_words(name: str) -> list[str]:
    """The words of a name such as reviewText or Your_comments, in the singular."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word if word.endswith("ss") else word.removesuffix("s") for word in words]


def count_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def typed_row(line: int, values: list[Any], record: dict[str, Any] | None = None) -> Row:
    return Row(line, [_cell_text(value) for value in values], values, record)


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        # A text that was cut inside an emoji ends with half of it, which is not a character.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, bool | list | dict):
        return to_json(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _json_value(value: object) -> float | str:
    is_exact = isinstance(value, Decimal) and Decimal(repr(float(value))) == value
    return float(str(value)) if is_exact else str(value)


# Python writes these words although JSON lacks them, and pandas leaves NaN in an empty cell.
NOT_FINITE = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
to_json = json.JSONEncoder(ensure_ascii=False, default=_json_value).encode
