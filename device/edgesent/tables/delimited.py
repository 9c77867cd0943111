"""CSV, whatever its delimiter and its way with quotes, and plain lines."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Set
from itertools import chain, islice
from typing import TextIO

from edgesent.errors import DataError
from edgesent.tables import ReadOptions, Row, Table, plain
from edgesent.tables.layout import SAMPLE_ROWS, is_number, known_names, tabulate

_DELIMITERS = "\t;|,"  # on a tie the first wins, since prose is full of commas
_NO_DELIMITER = "\N{SYMBOL FOR UNIT SEPARATOR}"
_SEPARATOR_HINT = re.compile(rf"sep=([{_DELIMITERS}])\s*")
_LIKE_AN_ID = re.compile(r"[A-Za-z#]*-?[0-9][0-9./:-]*")
_LIKE_A_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＋－＝＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+][0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?%?")


def read(
    source: str, lines: Iterator[str], options: ReadOptions, labelled: bool, is_prose: bool
) -> Table:
    """A .txt file `is_prose`: it is a text a line, unless it has labels or plainly has columns."""
    csv.field_size_limit(2**31 - 1)
    sample = list(islice(lines, SAMPLE_ROWS))
    if (start := "".join(sample)).count("\0") > len(start) / 4:
        raise UnicodeError  # UTF-16 can pass for UTF-8
    candidates = options.delimiter or _DELIMITERS
    grids = {d: [*filter(None, csv.reader(sample, delimiter=d))] for d in candidates}
    delimiter = max(grids, key=lambda candidate: _usual_width(grids[candidate])[1])
    width = _usual_width(grids[delimiter])[0]
    if sample and (hint := _SEPARATOR_HINT.fullmatch(sample[0])):
        sample[0], delimiter = "\n", hint[1]
    elif not (
        labelled
        or options.delimiter
        or _has_columns(grids[delimiter], delimiter, known_names(options))
    ):
        if is_prose and options.text_column is None and not options.has_header:
            numbered = enumerate(chain(sample, lines), start=1)
            return Table(source, ["text"], (Row(at, [t.rstrip("\r\n")]) for at, t in numbered))
        delimiter, width = _NO_DELIMITER, 1
    # Spaces before a cell are the user's own, unless they stand before its quotes.
    is_spaced = any(f'{delimiter} "' in line.replace('""', "") for line in sample)
    rows = _parse(source, chain(sample, lines), delimiter, width, is_spaced)
    return tabulate(source, rows, options, delimiter)


def write(table: Table, file: TextIO, with_tabs: bool) -> None:
    """A spreadsheet that wrote semicolons or a byte order mark needs them back."""
    file.write("\ufeff" * table.has_byte_order_mark)
    delimiter = ";" if table.delimiter == ";" else ","
    writer = csv.writer(file, delimiter="\t" if with_tabs else delimiter)
    for cells in chain([table.columns], (row.cells for row in table.rows)):
        writer.writerow([_as_text(c) if _LIKE_A_FORMULA.match(c) else c for c in cells])


def _as_text(cell: str) -> str:
    return cell if _SIGNED_NUMBER.fullmatch(cell) else f"'{cell}"


def _usual_width(grid: list[list[str]]) -> tuple[int, float]:
    """The commonest number of cells above one, and the share of rows that have it."""
    commonest = Counter(len(cells) for cells in grid if len(cells) > 1).most_common(1)
    return (commonest[0][0], commonest[0][1] / len(grid)) if commonest else (1, 0.0)


def _has_columns(grid: list[list[str]], delimiter: str, known: Set[str]) -> bool:
    """Whether the delimiter parts cells, and is not just the punctuation of a list of texts."""
    width, share = _usual_width(grid)
    rows = [cells for cells in grid if len(cells) > 1]
    for cells in rows[:3]:
        names = sum(plain(cell) in known for cell in cells)
        if len(cells) >= width and (names > 1 or (names and _is_tight(cells))):
            return True
    if share < 0.5 or len(rows) < 0.9 * len(grid) - 2:
        return False
    is_tight = sum(map(_is_tight, rows)) > 0.9 * len(rows)
    is_numbered = any(all(is_number(cells[end]) for cells in rows[1:]) for end in (0, -1))
    return delimiter == "\t" or is_tight or (is_numbered and len(rows) > 1)


def _is_tight(cells: list[str]) -> bool:
    """In prose a space follows a comma, or else Chinese lies on both sides."""
    before, after = cells[0][-1:], cells[1][:1]
    return after != " " and (before.isascii() or after.isascii())


def _are_numbered_rows(lines: list[str], delimiter: str, width: int) -> bool:
    grid = [line.rstrip("\r\n").split(delimiter) for line in lines]
    return all(len(cells) == width > 1 and _is_tight(cells) for cells in grid) and any(
        all(_LIKE_AN_ID.fullmatch(cells[end]) for cells in grid) for end in (0, -1)
    )


def _unquoted(cells: list[str]) -> list[str]:
    are_enclosed = all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return [c[1:-1] if are_enclosed or re.fullmatch('"[^"]*"', c) else c for c in cells]


def stray_quote(source: str, line: int) -> DataError:
    return DataError(
        f"{source}, line {line}: a quote is out of place; "
        'put the cell in quotes and write each quote inside it as ""'
    )


def _are_whole_rows(lines: list[str], width: int) -> bool:
    return len(lines) > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())


def _parse(
    source: str, lines: Iterator[str], delimiter: str, width: int, is_spaced: bool
) -> Iterator[Row]:
    taken: list[str] = []
    given_back: deque[str] = deque()

    def next_line() -> str:
        taken.append(given_back.popleft() if given_back else next(lines, ""))
        return taken[-1]

    number = 1
    while True:
        # Strict, or one unclosed quote would swallow the rows after it without a word.
        reader = csv.reader(
            iter(next_line, ""), delimiter=delimiter, skipinitialspace=is_spaced, strict=True
        )
        try:
            for cells in reader:
                if delimiter == "\t" and _are_whole_rows(taken, width):
                    raise csv.Error  # two stray quotes, lines apart, passing for a pair
                if len(taken) > 1 and _are_numbered_rows(taken, delimiter, width):
                    raise stray_quote(source, number)
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # If the line is a whole row when its quotes are taken for text, that is what they are.
            cells = taken[0].rstrip("\r\n").split(delimiter)
            if len(cells) != width:
                raise stray_quote(source, number) from None
            yield Row(number, _unquoted(cells))
            number += 1
            given_back.extendleft(reversed(taken[1:]))
            taken.clear()
