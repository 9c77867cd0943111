"""Finding the table in a grid of cells: below any title, with or without a header."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice

from edgesent.errors import DataError
from edgesent.tables import LABEL_COLUMNS, TEXT_COLUMNS, ReadOptions, Row, Table, filled, plain

log = logging.getLogger(__name__)

SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20


def known_names(options: ReadOptions) -> set[str]:
    usual = {name + ending for name in TEXT_COLUMNS + LABEL_COLUMNS for ending in ("", "s")}
    return usual | {plain(name) for name in (options.text_column, options.label_column) if name}


def tabulate(
    source: str, grid: Iterable[Row], options: ReadOptions, delimiter: str | None = None
) -> Table:
    skipped: Counter[str] = Counter()
    rows = _not_empty(grid, skipped)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source} has no rows")
    start, has_header = _find_start(sample, known_names(options))
    if start:
        log.info("%s: the table starts on line %d, below a title", source, sample[start].line)
    names = [cell.strip() if has_header else "" for cell in sample[start].cells]
    if delimiter is None:  # a sheet's rows end at their last filled cell
        names += [""] * (max(len(row.cells) for row in sample[start:]) - len(names))
    columns = [name or str(position) for position, name in enumerate(names, start=1)]
    body = chain(sample[start + has_header :], rows)
    return Table(source, columns, _fit(source, body, len(columns), delimiter), skipped, delimiter)


def is_number(cell: str) -> bool:
    return cell.strip().lstrip("+-").replace(".", "", 1).isdecimal()


def _not_empty(grid: Iterable[Row], skipped: Counter[str]) -> Iterator[Row]:
    for row in grid:
        # A lone "" is how a file of one column writes an empty text.
        if "".join(row.cells).strip() or row.cells == [""]:
            yield row
        else:
            skipped["that are empty"] += 1


def _find_start(sample: list[Row], known: Set[str]) -> tuple[int, bool]:
    """Where the table starts below any title, and whether it starts with a header."""
    hits = [
        sum(plain(cell) in known and not is_number(cell) for cell in row.cells)
        for row in sample[:_MOST_TITLE_ROWS]
    ]
    if max(hits) >= 2:
        return next(at for at, count in enumerate(hits) if count >= 2), True
    if sample[0].cells in (["0", "1"], ["", "0", "1"]):  # what pandas calls unnamed columns
        return 0, True
    if all(len(row.cells) == 1 for row in sample):
        # Only its name tells a lone header from a text. Below a title, it is the later of two.
        named = [at for at, count in enumerate(hits[:3]) if count]
        return (named[-1], True) if named else (0, False)
    usual = Counter(filled(row.cells) for row in sample).most_common(1)[0][0]
    least = usual - 1 if usual > 2 else usual  # a column of row numbers often has no name
    full = [at for at, row in enumerate(sample) if filled(row.cells) >= least]
    # A title can be as wide as the table, but then a header with a known name follows it.
    for at in full[:2]:
        if hits[at : at + 1] == [1] and _stands_apart(sample, at):
            return at, True
    return full[0], _stands_apart(sample, full[0])


def _stands_apart(sample: list[Row], index: int) -> bool:
    """A header has no number in it, and nothing that is common in the column below."""
    below = [row.cells for row in sample[index + 1 :] if row.cells != sample[index].cells]
    for at, name in enumerate(map(plain, sample[index].cells)):
        repeats = sum(plain(cells[at]) == name for cells in below if cells[at:])
        if name and (is_number(name) or repeats > len(below) / 100):
            return False
    return True


def _fit(source: str, rows: Iterable[Row], width: int, delimiter: str | None) -> Iterator[Row]:
    for row in rows:
        line, cells, values = row
        if len(cells) == width:
            yield row
        elif filled(cells[width:]):
            cure = (
                f"a text that holds {delimiter!r} must be in quotes"
                if delimiter
                else "give each column a name"
            )
            raise DataError(
                f"{source}, line {line}: {len(cells)} cells in a table of {width} columns; {cure}"
            )
        else:
            missing = width - len(cells)
            values = values and values[:width] + [None] * missing
            yield Row(line, cells[:width] + [""] * missing, values)
