"""The limits on a data file, which every format shares."""

from edgesent.errors import DataError
from edgesent.limits import (
    MAX_BYTES_AT_ANY_RATIO,
    MAX_CELL_CHARACTERS,
    MAX_COLUMNS,
    MAX_COMPRESSION_RATIO,
    MAX_JSON_DEPTH,
)


def check_width(where: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{where} has over {MAX_COLUMNS:,} columns; export only the columns that you need"
        )


def check_unpacked_size(source: str, unpacked: int, packed: int) -> None:
    if unpacked > max(MAX_BYTES_AT_ANY_RATIO, MAX_COMPRESSION_RATIO * packed):
        raise DataError(
            f"{source} unpacks to over {MAX_BYTES_AT_ANY_RATIO // 10**6} MB and over "
            f"{MAX_COMPRESSION_RATIO} times its own size; if that is right, save it uncompressed, "
            "as .csv or .jsonl"
        )


def cell_too_long(where: str) -> DataError:
    return DataError(f"{where} has a cell of over {MAX_CELL_CHARACTERS:,} characters")


def too_deep(where: str) -> DataError:
    return DataError(f"{where} has JSON that is nested over {MAX_JSON_DEPTH} levels deep")
