"""Parquet. This needs the `tables` extra."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from edgesent.errors import DataError
from edgesent.tables import ReadOptions, Row, Table, typed_row
from edgesent.tables.checks import check_unpacked_size

_READ_ROWS = 64  # few, so that a batch of the longest cells fits in memory
_WRITE_ROWS = 8192


def read(path: Path, file: BinaryIO, options: ReadOptions) -> Table:
    try:
        stored = pq.ParquetFile(file)
    except pa.ArrowException as error:
        raise DataError(f"{path} is not a Parquet file, or is damaged ({error})") from None
    metadata, schema = stored.metadata, stored.schema_arrow
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    cells = metadata.num_rows * metadata.num_columns  # equal cells take almost no space
    check_unpacked_size(str(path), max(unpacked, cells), path.stat().st_size)
    ranges = _range_indexes(schema, metadata.num_rows)
    schema = pa.schema([*schema, *((name, pa.int64()) for name in ranges)])
    rows = _rows(str(path), stored, list(ranges.values()))
    return Table(str(path), schema.names, rows, parquet_schema=schema)


def write(path: Path, file: BinaryIO, table: Table) -> None:
    """Columns that came from Parquet keep their types, and the others become strings."""
    own = table.parquet_schema or [(name, pa.string()) for name in table.columns]
    added = [(name, pa.from_numpy_dtype(kind)) for name, kind in table.added.items()]
    schema = pa.schema([*own, *added])
    as_text = [at for at, kind in enumerate(schema.types) if kind == pa.string()]

    def values_of(row: Row) -> list[Any]:
        values = list(row.values or row.cells)
        for at in as_text:
            values[at] = None if values[at] is None else row.cells[at]
        return values

    with pq.ParquetWriter(file, schema) as writer:
        while batch := [values_of(row) for row in islice(table.rows, _WRITE_ROWS)]:
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))


def _range_indexes(schema: Any, rows: int) -> dict[str, range]:
    """If its index holds evenly spaced ids, pandas stores only their range, and no column."""
    ranges = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict):
            name = str(index["name"] or "index")
            ids = range(index["start"], index["stop"], index["step"])
            is_default = index["name"] is None and ids == range(rows)
            if len(ids) == rows and name not in schema.names and not is_default:
                ranges[name] = ids
    return ranges


def _rows(source: str, stored: Any, ranges: list[range]) -> Iterator[Row]:
    batches = stored.iter_batches(_READ_ROWS)
    columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
    try:
        records = (record for batch in columns for record in zip(*batch, strict=True))
        for line, record in enumerate(records, start=1):
            yield typed_row(line, [*record, *(ids[line - 1] for ids in ranges)])
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"cannot read {source}: {error}") from None
