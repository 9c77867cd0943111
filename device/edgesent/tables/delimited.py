"""CSV with any delimiter and any quoting, and plain lines of text."""

import codecs
import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from edgesent.errors import DataError
from edgesent.limits import MAX_CELL_CHARACTERS
from edgesent.tables import ReadOptions, Row, Table, fold_name, table_suffix
from edgesent.tables.checks import cell_too_long, check_width
from edgesent.tables.layout import SAMPLE_ROWS, cell_pattern, is_number, known_names, tabulate
from edgesent.tables.text import decoded, encoded, lines_of

log = logging.getLogger(__name__)

_DELIMITERS = "\t;|,"  # on a tie the first wins, since prose is full of commas
_NO_DELIMITER = "\N{SYMBOL FOR UNIT SEPARATOR}"
_SEPARATOR_HINT = re.compile(rf"sep=([{_DELIMITERS}])\s*")
_SNIFFED_CHARACTERS = 50_000
_FORMULA_START = re.compile(r"[\t\r]|\s*[-+=@＋－＝＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+][0-9]*+[.,]?[0-9]*(?<=[0-9])(?:[eE][-+]?[0-9]+)?%?")


def read(path: Path, file: BinaryIO, options: ReadOptions) -> Table:
    text = decoded(file, options.encoding)
    table = _read_lines(path, lines_of(path, text), options)
    # We write UTF-8, and without a mark Excel would take that for the file's former encoding.
    return replace(table, needs_byte_order_mark=codecs.lookup(text.encoding).name != "utf-8")


def write(path: Path, file: BinaryIO, table: Table) -> None:
    """A spreadsheet that wrote semicolons or a byte order mark needs them back."""
    delimiter = "\t" if table_suffix(path) != ".csv" else ";" if table.delimiter == ";" else ","
    escaped = 0
    with encoded(file) as text:
        text.write("\ufeff" * table.needs_byte_order_mark)
        writer = csv.writer(text, delimiter=delimiter)
        for cells in chain([table.header_to_write], (row.cells for row in table.rows)):
            safe = [f"'{cell}" if _is_formula(cell) else cell for cell in cells]
            if safe != cells:
                escaped += sum(map(str.__ne__, safe, cells))
            writer.writerow(safe)
    if escaped:
        log.info(
            "%s: put a ' before %d cells that a spreadsheet would run as formulas; "
            "edgesent removes it when it reads the file",
            *(path, escaped),
        )


def _is_formula(cell: str) -> bool:
    """Whether a spreadsheet might run the cell, which OWASP calls CSV injection."""
    return bool(_FORMULA_START.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)


def _unescaped(cells: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _is_formula(cell[1:]) else cell for cell in cells]


def _read_lines(path: Path, lines: Iterator[str], options: ReadOptions) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    sample = list(islice(lines, SAMPLE_ROWS))
    starts = [line[:_SNIFFED_CHARACTERS] for line in sample]
    if (start := "".join(starts)).count("\0") > len(start) / 4:
        raise UnicodeError  # UTF-16 can decode as UTF-8 without an error
    grids = {d: _sample_grid(starts, d) for d in options.delimiter or _DELIMITERS}
    delimiter = max(grids, key=lambda candidate: _usual_width(grids[candidate])[1])
    width, share = _usual_width(grids[delimiter])
    is_txt = table_suffix(path) == ".txt"
    if sample and (hint := _SEPARATOR_HINT.fullmatch(sample[0])):
        sample[0], delimiter = "\n", hint[1]
    elif not (
        options.needs_labels
        or options.delimiter
        or (share == 1 and len(sample) > 2 and not is_txt)
        or _has_columns(grids[delimiter], delimiter, known_names(options))
    ):
        if is_txt and options.text_column is None and not options.has_header:
            numbered = enumerate(chain(sample, lines), start=1)
            return Table(str(path), ["text"], (Row(at, [t.rstrip("\r\n")]) for at, t in numbered))
        delimiter, width = _NO_DELIMITER, 1
    # Spaces before a cell are the user's own, unless they stand before its quotes.
    skip_spaces = any(f'{delimiter} "' in line.replace('""', "") for line in starts)
    are_rows = _row_detector(starts, delimiter, width)
    rows = _parse(path, chain(sample, lines), delimiter, width, skip_spaces, are_rows)
    return tabulate(str(path), rows, options, delimiter)


def _sample_grid(lines: list[str], delimiter: str) -> list[list[str]]:
    grid: list[list[str]] = []
    try:
        grid += filter(None, csv.reader(lines, delimiter=delimiter))
    except csv.Error:  # a cell is too long, and `_parse` will say where
        return grid
    return grid


def _usual_width(grid: list[list[str]]) -> tuple[int, float]:
    """The commonest number of cells above one, and the share of rows that have it."""
    commonest = Counter(len(cells) for cells in grid if len(cells) > 1).most_common(1)
    return (commonest[0][0], commonest[0][1] / len(grid)) if commonest else (1, 0.0)


def _has_columns(grid: list[list[str]], delimiter: str, known: Set[str]) -> bool:
    """Whether the delimiter separates cells, and is not just punctuation in a list of texts."""
    width, share = _usual_width(grid)
    rows = [cells for cells in grid if len(cells) > 1]
    for cells in rows[:3]:
        names = sum(fold_name(cell) in known for cell in cells)
        if len(cells) >= width and (names > 1 or (names and not _splits_prose(cells))):
            return True
    if share < 0.5 or len(rows) < 0.9 * len(grid) - 2:
        return False
    usual = [cells for cells in rows if len(cells) == width]
    is_separator = sum(map(_splits_prose, usual)) < 0.1 * len(usual)
    is_numbered = any(all(is_number(cells[end]) for cells in rows[1:]) for end in (0, -1))
    return delimiter == "\t" or is_separator or (is_numbered and len(rows) > 1)


def _splits_prose(cells: list[str]) -> bool:
    """In prose a space follows the first comma, or else Chinese lies on both sides of it."""
    before, after = cells[0][-1:], cells[1][:1]
    return after == " " or not (before.isascii() or after.isascii())


def _split(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _row_detector(sample: list[str], delimiter: str, width: int) -> Callable[[list[str]], bool]:
    """A test of whether the lines that quotes have joined into one row are really several rows.

    Two stray quotes on different lines look like a pair, and would hide the rows between them.
    """
    unquoted = (_split(line, delimiter) for line in sample if '"' not in line)
    seen = {(at, cell_pattern(c)) for row in unquoted for at, c in enumerate(row[:width]) if c}

    def are_rows(lines: list[str]) -> bool:
        rows = [line for line in lines if line.strip()]
        if width == 1 or len(rows) < 2 or any(r.count(delimiter) != width - 1 for r in rows):
            return False
        ends = [_split(row, delimiter) for row in (rows[0], rows[-1])]
        # In some column, both ends look like the other rows: they have an id, a date or a label.
        is_familiar = any(
            all(is_number(cells[at]) or (at, cell_pattern(cells[at])) in seen for cells in ends)
            for at in range(width)
        )
        return delimiter == "\t" or (is_familiar and not any(map(_splits_prose, ends)))

    return are_rows


def _without_quotes(cells: list[str]) -> list[str]:
    are_enclosed = all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return [c[1:-1] if are_enclosed or re.fullmatch('"[^"]*"', c) else c for c in cells]


def _stray_quote(path: Path, line: int) -> DataError:
    return DataError(
        f"{path}, line {line}: a quote is out of place; "
        'put the cell in quotes and write each quote inside it as ""'
    )


def _parse(
    path: Path,
    lines: Iterator[str],
    delimiter: str,
    width: int,
    skip_spaces: bool,
    are_rows: Callable[[list[str]], bool],
) -> Iterator[Row]:
    consumed: list[str] = []  # the lines of the row that is being read
    to_reread: deque[str] = deque()

    def next_line() -> str:
        consumed.append(to_reread.popleft() if to_reread else next(lines, ""))
        return consumed[-1]

    number = 1
    while True:
        # Strict, or one unclosed quote would silently hide the rows after it.
        reader = csv.reader(
            iter(next_line, ""), delimiter=delimiter, skipinitialspace=skip_spaces, strict=True
        )
        try:
            for cells in reader:
                check_width(str(path), len(cells))
                if len(consumed) > 1 and are_rows(consumed):
                    # Tab-separated files seldom use quoting, so there the quotes are text.
                    raise csv.Error if delimiter == "\t" else _stray_quote(path, number)
                yield Row(number, _unescaped(cells))
                number += len(consumed)
                consumed.clear()
            return
        except csv.Error:
            if sum(map(len, consumed)) > MAX_CELL_CHARACTERS and not are_rows(consumed):
                raise cell_too_long(f"{path}, line {number}") from None
            # If the line is a whole row when its quotes are taken as text, that is what they are.
            cells = _split(consumed[0], delimiter)
            if len(cells) != width:
                raise _stray_quote(path, number) from None
            yield Row(number, _unescaped(_without_quotes(cells)))
            number += 1
            to_reread.extendleft(reversed(consumed[1:]))
            consumed.clear()
