"""Parquet. This needs the `tables` extra."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from edgesent.errors import DataError
from edgesent.tables import Row, Table, typed_row

_BATCH_ROWS = 8192


def read(source: str, file: BinaryIO) -> Table:
    try:
        stored = pq.ParquetFile(file)
    except pa.ArrowException as error:
        raise DataError(f"{source} is not a Parquet file, or is damaged ({error})") from None
    schema = stored.schema_arrow
    return Table(source, schema.names, _rows(source, stored), schema=schema)


def write(table: Table, file: BinaryIO, added: list[type]) -> None:
    """The last columns have the `added` types. The others keep Parquet's, or else are text."""
    own = len(table.columns) - len(added)
    kinds = table.schema.types if table.schema else [pa.string()] * own
    schema = pa.schema(zip(table.columns, [*kinds, *map(pa.from_numpy_dtype, added)], strict=True))

    def values_of(row: Row) -> list[Any]:
        values = row.values or row.cells
        return values if table.schema else row.cells[:own] + values[own:]

    with pq.ParquetWriter(file, schema) as writer:
        while batch := [values_of(row) for row in islice(table.rows, _BATCH_ROWS)]:
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))


def _rows(source: str, stored: Any) -> Iterator[Row]:
    batches = stored.iter_batches(_BATCH_ROWS)
    columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
    try:
        records = (record for batch in columns for record in zip(*batch, strict=True))
        for line, record in enumerate(records, start=1):
            yield typed_row(line, list(record))
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"cannot read {source}: {error}") from None
