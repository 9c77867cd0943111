"""Excel's .xlsx. This needs the `tables` extra."""

import datetime
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from zipfile import ZipFile

import openpyxl
import xlsxwriter
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from edgesent.errors import DataError
from edgesent.tables import ReadOptions, Row, Table, fold_name, typed_row
from edgesent.tables.checks import check_unpacked_size, check_width
from edgesent.tables.layout import tabulate

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's own limits
_MAX_EXACT_NUMBER = 10**15
_ZERO_PADDING = re.compile(r"0[-0 ]+")  # number formats for postcodes, phone numbers and ids
_FORMULA = re.compile(rb"(?:</f>|<f [^<>]*/>)\s*(<v>[^<])?")


def read(path: Path, file: BinaryIO, options: ReadOptions) -> Table:
    warnings.filterwarnings("ignore", module="openpyxl")  # about features that we do not read
    with _explain_errors(path):
        formulas = _inspect_archive(path, ZipFile(file))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    sheet = _choose_sheet(path, book.worksheets, options.sheet)
    losses = ["colours, fonts, charts and other sheets are not copied"]
    counts = formulas[sheet._worksheet_path]
    if counts[True]:
        losses.append(f"{counts[True]:,} formulas are replaced by their stored values")
    if counts[False]:
        losses.append(
            f"{counts[False]:,} formulas have no stored value and are left empty; to keep their "
            "values, save the workbook in a spreadsheet program first"
        )
    return replace(tabulate(str(path), _rows(path, sheet), options), warnings=losses)


def write(path: Path, file: BinaryIO, table: Table) -> None:
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet()
        style = cache(lambda code: code and book.add_format({"num_format": code}))
        for down, row in enumerate(chain([Row(1, table.header_to_write)], table.rows)):
            if down >= _MAX_ROWS or max(map(len, row.cells)) > _MAX_CELL_LENGTH:
                raise DataError(
                    f"{table.source}, line {row.line}: a sheet holds only {_MAX_ROWS:,} rows, and "
                    f"a cell {_MAX_CELL_LENGTH:,} characters; write a .csv file instead"
                )
            for across, value in enumerate(row.values or row.cells):
                if _is_native(value):
                    sheet.write(down, across, value, style((row.number_formats or {}).get(across)))
                elif row.cells[across]:
                    sheet.write_string(down, across, row.cells[across])  # never a formula or link
        book.close()


def _is_native(value: object) -> bool:
    """Whether Excel has a type that holds this value exactly."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "tzinfo", None) is None
    if isinstance(value, Decimal):
        return Decimal(repr(float(value))) == value and _is_native(float(value))
    return isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (DataError, MemoryError):
        raise
    except Exception as error:  # zip, XML and openpyxl each raise their own
        raise DataError(
            f"{path} is not an .xlsx workbook, or is damaged or has a password ({error})"
        ) from None


def _inspect_archive(path: Path, archive: ZipFile) -> dict[str, Counter[bool]]:
    """Checks the limits, and counts each member's formulas by whether they have a stored value."""
    members = archive.infolist()
    check_unpacked_size(str(path), sum(m.file_size for m in members), path.stat().st_size)
    formulas: dict[str, Counter[bool]] = {}
    for member in members:
        counts = formulas[member.filename] = Counter()
        with archive.open(member) as xml:
            while chunk := xml.read(1 << 20):
                # openpyxl holds a whole row in memory before we can see its width.
                width = (chunk.count(b"<c ") + chunk.count(b"<c/")) // (chunk.count(b"<row") + 1)
                check_width(str(path), width if width > _MAX_COLUMNS else 0)
                counts.update(map(bool, _FORMULA.findall(chunk)))
    return formulas


def _choose_sheet(path: Path, sheets: list[Any], name: str | None) -> Any:
    if name is None:
        shown = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        found = [s for s in shown if any(row.cells for row in _rows(path, s))] or sheets[:1]
    else:
        found = [sheet for sheet in sheets if fold_name(sheet.title) == fold_name(name)]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise DataError(f"{path} has the sheets {titles}; name one of them with --sheet")
    return found[0]


def _rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a smaller size than the sheet has
    with _explain_errors(path):
        for line, stored in enumerate(sheet.iter_rows(), start=1):
            if line > _MAX_ROWS:
                raise DataError(f"{path} has over {_MAX_ROWS:,} rows, which no workbook may have")
            yield _row(path, line, stored) if stored else Row(line, [])


def _row(path: Path, line: int, stored: tuple[Any, ...]) -> Row:
    values = [unescape(v) if isinstance(v := cell.value, str) else v for cell in stored]
    while values and values[-1] in (None, ""):
        values.pop()
    check_width(f"{path}, line {line}", len(values))
    row = typed_row(line, values)
    numbers = (at for at, value in enumerate(values) if _is_native(value))
    formats = {at: code for at in numbers if (code := stored[at].number_format) != "General"}
    for at, code in formats.items():
        row.cells[at] = _as_shown(values[at], code) or row.cells[at]
    return row._replace(number_formats=formats)


def _as_shown(value: object, number_format: str) -> str | None:
    """The cell's text, where the format adds leading zeros or hides a date's midnight."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date()) if is_datetime(number_format) == "date" else None
    pattern = re.sub(r'[\\"]', "", number_format)
    if type(value) is int and value >= 0 and _ZERO_PADDING.fullmatch(pattern):
        digits = list(str(value).zfill(pattern.count("0")))
        shown = [digits.pop() if sign == "0" else sign for sign in reversed(pattern)]
        return "".join(digits + shown[::-1])
    return None
