"""Cutting the lines of a CSV file into cells, whatever its delimiter and its way with quotes."""

import csv
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from edgesent.errors import DataError

_DELIMITERS = "\t;|,"  # on a tie the first wins, since prose is full of commas
_SAMPLE_LINES = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def split_rows(source: str, lines: Iterator[str]) -> tuple[str, Iterator[Row]]:
    """The delimiter, and the rows that are not empty."""
    csv.field_size_limit(2**31 - 1)
    sample = list(islice(lines, _SAMPLE_LINES))
    shapes = {delimiter: _usual_width(sample, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(shapes, key=lambda candidate: shapes[candidate][1])
    return delimiter, _parse(source, chain(sample, lines), delimiter, shapes[delimiter][0])


def _usual_width(lines: list[str], delimiter: str) -> tuple[int, float]:
    """The commonest number of cells above one, and the share of rows that have it."""
    widths = [len(cells) for cells in csv.reader(lines, delimiter=delimiter) if cells]
    commonest = Counter(width for width in widths if width > 1).most_common(1)
    return (commonest[0][0], commonest[0][1] / len(widths)) if commonest else (1, 0.0)


def _are_whole_rows(lines: list[str], width: int) -> bool:
    return len(lines) > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())


def _parse(source: str, lines: Iterator[str], delimiter: str, width: int) -> Iterator[Row]:
    taken: list[str] = []
    given_back: deque[str] = deque()

    def next_line() -> str:
        taken.append(given_back.popleft() if given_back else next(lines, ""))
        return taken[-1]

    number = 1
    while True:
        # Strict, or one unclosed quote would swallow the rows after it without a word.
        reader = csv.reader(
            iter(next_line, ""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                if delimiter == "\t" and _are_whole_rows(taken, width):
                    raise csv.Error  # two stray quotes, lines apart, passing for a pair
                if filled(cells):
                    yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # If the line is a whole row when its quotes are taken for text, that is what they are.
            cells = taken[0].rstrip("\r\n").split(delimiter)
            if len(cells) != width:
                raise DataError(
                    f"{source}, line {number}: a quote is out of place; "
                    'put the cell in quotes and write each quote inside it as ""'
                ) from None
            yield Row(number, cells)
            number += 1
            given_back.extendleft(reversed(taken[1:]))
            taken.clear()
