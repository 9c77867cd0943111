"""The file formats, and opening and writing a table in the format that a file's name asks for."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, Protocol, cast

from edgesent.errors import DataError
from edgesent.files import atomic_file, nearest_existing
from edgesent.limits import MAX_CELL_CHARACTERS
from edgesent.tables import ReadOptions, Row, Table, folders, table_suffix
from edgesent.tables.checks import cell_too_long, check_unpacked_size, check_width
from edgesent.tables.text import not_text

# Each suffix's module in this package. It is imported on use, since some need an extra.
FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json_records"),
    ".xlsx": "workbook",
    ".parquet": "parquet",
}
_ALREADY_COMPRESSED = (".xlsx", ".parquet")


class Format(Protocol):
    """What the module of a format provides. `file` is already open, and gzip is handled for it."""

    def read(self, path: Path, file: BinaryIO, options: ReadOptions) -> Table: ...

    def write(self, path: Path, file: BinaryIO, table: Table) -> None: ...


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Rows are read as they are needed."""
    try:
        "".encode(options.encoding)
    except LookupError:
        raise DataError(f"--encoding {options.encoding} is not an encoding; try cp1252") from None
    with ExitStack() as files:
        with _explain_errors(path, options.encoding):
            if path.is_dir():
                table = folders.read(path, options.encoding)
            else:
                reader = _format_of(path, "read")
                file: BinaryIO = files.enter_context(path.open("rb"))
                table = reader.read(path, _unpacked(path, file), options)
        check_width(table.source, len(table.columns))
        yield replace(table, rows=_checked_rows(path, table, options.encoding))


def write_table(table: Table, path: Path) -> None:
    """`path` appears only when it is complete."""
    writer = _format_of(path, "write")
    # The draft has no name, so not even a killed process leaves the user's texts behind.
    with TemporaryFile(dir=nearest_existing(path.parent)) as draft:
        with open(draft.fileno(), "wb", closefd=False) as file:  # the writer may close it
            stream = gzip.GzipFile("", "wb", 6, file) if _is_gzipped(path) else file
            writer.write(path, cast(BinaryIO, stream), table)
        draft.seek(0)
        with atomic_file(path) as final:
            shutil.copyfileobj(draft, final)


def _format_of(path: Path, action: str) -> Format:
    suffix = table_suffix(path)
    if suffix not in FORMATS or (_is_gzipped(path) and suffix in _ALREADY_COMPRESSED):
        raise DataError(
            f"{path}: cannot {action} this kind of file; use one of {', '.join(FORMATS)}"
        )
    return cast(Format, import_module(f"edgesent.tables.{FORMATS[suffix]}"))


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _unpacked(path: Path, file: BinaryIO) -> BinaryIO:
    if not _is_gzipped(path):
        return file
    unpacked = gzip.GzipFile(fileobj=file)
    while unpacked.read(1 << 20):  # the size that a gzip file states overflows at 4 GB
        check_unpacked_size(str(path), unpacked.tell(), file.tell())
    unpacked.seek(0)
    return cast(BinaryIO, unpacked)


def _checked_rows(path: Path, table: Table, encoding: str) -> Iterator[Row]:
    # A workbook or a Parquet file can store a long text once and use it in every row.
    is_compressed = table_suffix(path) in _ALREADY_COMPRESSED and path.is_file()
    characters = 0
    with _explain_errors(path, encoding):
        size = path.stat().st_size
        for row in table.rows:
            length = sum(map(len, row.cells))
            if length > MAX_CELL_CHARACTERS and max(map(len, row.cells)) > MAX_CELL_CHARACTERS:
                raise cell_too_long(f"{path}, line {row.line}")
            if is_compressed:
                characters += length
                check_unpacked_size(table.source, characters, size)
            yield row


@contextmanager
def _explain_errors(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise not_text(path, encoding) from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
