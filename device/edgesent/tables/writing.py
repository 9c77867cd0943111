"""Writing a table in the format that its name's ending asks for."""

import gzip
import io
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent.files import atomic_file
from edgesent.tables import Table, delimited, json_lines
from edgesent.tables.opening import JSON_SUFFIXES, format_of, is_gzipped


def write_table(table: Table, path: Path, added: list[type]) -> None:
    """`path` appears only when it is whole. The last columns have the `added` types."""
    suffix = format_of(path, "write")
    with atomic_file(path) as file:
        if suffix == ".xlsx":
            from edgesent.tables import workbook

            with TemporaryDirectory() as scratch:
                workbook.write(table, file, Path(scratch))
        elif suffix == ".parquet":
            from edgesent.tables import parquet

            parquet.write(table, file, added)
        else:
            stream = gzip.GzipFile("", "wb", 6, file) if is_gzipped(path) else file
            with io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="") as text:
                if suffix in JSON_SUFFIXES:
                    json_lines.write(table, text)
                else:
                    delimited.write(table, text, with_tabs=suffix != ".csv")
