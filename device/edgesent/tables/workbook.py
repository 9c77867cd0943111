"""Excel's .xlsx. This needs the `tables` extra."""

import datetime
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
import xlsxwriter
from openpyxl.utils.escape import unescape

from edgesent.errors import DataError
from edgesent.tables import ReadOptions, Row, Table, plain, typed_row
from edgesent.tables.layout import tabulate

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_MAX_EXACT_NUMBER = 10**15


def read(source: str, file: BinaryIO, options: ReadOptions) -> Table:
    return tabulate(source, _grid(source, file, options.sheet), options)


def write(table: Table, file: BinaryIO, scratch: Path) -> None:
    options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    book = xlsxwriter.Workbook(file, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    sheet = book.add_worksheet()
    for down, (line, cells, values) in enumerate(chain([Row(1, table.columns)], table.rows)):
        if (
            down >= _MAX_ROWS
            or len(cells) > _MAX_COLUMNS
            or max(map(len, cells)) > _MAX_CELL_LENGTH
        ):
            raise DataError(
                f"{table.source}, line {line}: a sheet holds only {_MAX_ROWS:,} rows, and a cell "
                f"{_MAX_CELL_LENGTH:,} characters; write a .csv file instead"
            )
        for across, (cell, value) in enumerate(zip(cells, values or cells, strict=True)):
            if _is_native(value):
                sheet.write(down, across, value)
            elif cell:
                sheet.write_string(down, across, cell)  # never a formula or a link
    book.close()


def _is_native(value: object) -> bool:
    if isinstance(value, datetime.date):
        return getattr(value, "tzinfo", None) is None
    return isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER


def _grid(source: str, file: BinaryIO, name: str | None) -> Iterator[Row]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we do not read
    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield from _rows(_choose_sheet(source, book.worksheets, name))
    except DataError:
        raise
    except Exception as error:  # zip, XML and openpyxl each raise their own
        raise DataError(
            f"{source} is not an .xlsx workbook, or is damaged or has a password ({error})"
        ) from None


def _choose_sheet(source: str, sheets: list[Any], name: str | None) -> Any:
    if name is None:
        shown = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        found = [sheet for sheet in shown if any(row.cells for row in _rows(sheet))] or sheets[:1]
    else:
        found = [sheet for sheet in sheets if plain(sheet.title) == plain(name)]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise DataError(f"{source} has the sheets {titles}; name one of them with --sheet")
    return found[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a smaller size than the sheet has
    for line, stored in enumerate(sheet.iter_rows(values_only=True), start=1):
        values = [unescape(value) if isinstance(value, str) else value for value in stored]
        while values and values[-1] in (None, ""):
            values.pop()
        yield typed_row(line, values)
