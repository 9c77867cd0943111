"""Opening a file or a folder as a table, by its name's ending."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TextIO

from edgesent.errors import DataError
from edgesent.tables import ReadOptions, Row, Table, delimited, folders, json_lines, table_suffix

DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SUFFIXES = (*DELIMITED_SUFFIXES, *JSON_SUFFIXES, ".xlsx", ".parquet")
_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"


@contextmanager
def open_table(path: Path, options: ReadOptions, labelled: bool = True) -> Iterator[Table]:
    """Rows are read as they are needed. Without labels, a file may be a plain list of texts."""
    try:
        "".encode(options.encoding)
    except LookupError:
        raise DataError(f"--encoding {options.encoding} is not an encoding; try cp1252") from None
    with ExitStack() as files:
        with _reading(path, options.encoding):
            table = _open(path, options, labelled, files)

        def rows() -> Iterator[Row]:
            with _reading(path, options.encoding):
                yield from table.rows

        yield replace(table, rows=rows())


def format_of(path: Path, action: str) -> str:
    suffix = table_suffix(path)
    if suffix not in _SUFFIXES or (is_gzipped(path) and suffix in (".xlsx", ".parquet")):
        raise DataError(
            f"{path}: cannot {action} this kind of file; use one of {', '.join(_SUFFIXES)}"
        )
    return suffix


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open(path: Path, options: ReadOptions, labelled: bool, files: ExitStack) -> Table:
    if path.is_dir():
        return folders.read(path, options.encoding)
    source, suffix = str(path), format_of(path, "read")
    if suffix == ".xlsx":
        from edgesent.tables import workbook

        return workbook.read(source, files.enter_context(path.open("rb")), options)
    if suffix == ".parquet":
        from edgesent.tables import parquet

        return parquet.read(source, files.enter_context(path.open("rb")))
    opener = gzip.open if is_gzipped(path) else open
    file: TextIO = files.enter_context(opener(path, "rt", encoding=options.encoding, newline=""))
    is_marked = file.read(1) == _MARK

    def lines() -> Iterator[str]:
        file.seek(0)
        return filter(None, chain([file.readline().removeprefix(_MARK)], file))

    if suffix in JSON_SUFFIXES:
        return json_lines.read(source, lines)
    table = delimited.read(source, lines(), options, labelled, is_prose=suffix == ".txt")
    return replace(table, has_byte_order_mark=is_marked)


@contextmanager
def _reading(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise folders.not_text(path, encoding) from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
