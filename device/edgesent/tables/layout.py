"""Finding the table in a grid of cells: below any title, with or without a header."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from edgesent.errors import DataError
from edgesent.tables import LABEL_COLUMNS, TEXT_COLUMNS, ReadOptions, Row, Table, filled, plain

log = logging.getLogger(__name__)

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20


def known_names(options: ReadOptions) -> set[str]:
    usual = {name + ending for name in TEXT_COLUMNS + LABEL_COLUMNS for ending in ("", "s")}
    return usual | _asked_names(options)


def tabulate(
    source: str, grid: Iterable[Row], options: ReadOptions, delimiter: str | None = None
) -> Table:
    skipped: Counter[str] = Counter()
    rows = _not_empty(grid, skipped)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source} has no rows")
    start, has_header = _find_start(sample, options)
    if options.has_header is not None:
        start, has_header = start if options.has_header else 0, options.has_header
    if start:
        skipped["above the table"] = start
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


def _find_start(sample: list[Row], options: ReadOptions) -> tuple[int, bool]:
    """Where the table starts below any title, and whether it starts with a header."""
    grid, known = [row.cells for row in sample], known_names(options)
    hits = [
        sum(plain(cell) in known and not is_number(cell) for cell in cells)
        for cells in grid[:_MAX_TITLE_ROWS]
    ]
    if hits[0] >= 2 or grid[0] in (["0", "1"], ["", "0", "1"]):  # pandas's names for no names
        return 0, True
    if all(len(cells) == 1 for cells in grid):
        # Only its name tells a lone header from a text.
        return (1, True) if hits[1:2] == [1] else (0, hits[0] == 1)
    usual = Counter(map(filled, grid)).most_common(1)[0][0]
    least = usual - 1 if usual > 2 else usual  # a column of row numbers often has no name
    full = [at for at, cells in enumerate(grid) if filled(cells) >= least]
    # A title can be as wide as the table, but then a header with a known name follows it.
    likely = [at for at, count in enumerate(hits) if count >= 2 or (count and at in full[:2])]
    asked = {at: len(_asked_names(options) & {*map(plain, grid[at])}) for at in likely}
    for at in sorted(likely, key=lambda at: (-asked[at], hits[at] < 2)):
        if not _recurs(grid, at, plain):
            return at, True
    first = full[0]
    if not _recurs(grid, first, _pattern) and not any(map(is_number, grid[first])):
        return first, True
    # With no header, a row that only leaves some cells empty is no title.
    return next(at for at, cells in enumerate(grid) if at == first or filled(cells) > 1), False


def _asked_names(options: ReadOptions) -> set[str]:
    return {plain(name) for name in (options.text_column, options.label_column) if name}


def _recurs(grid: list[list[str]], index: int, form: Callable[[str], str]) -> bool:
    """Whether some cell of this row is common in its column, as no header's is."""
    rest = [cells for cells in grid if cells != grid[index] and filled(cells) > 1]
    return any(
        name and sum(form(cells[at]) == name for cells in rest if cells[at:]) > len(rest) / 100
        for at, name in enumerate(map(form, grid[index]))
    )


def _pattern(cell: str) -> str:
    """The same for T-7 and T-12, and for any two dates."""
    return re.sub(r"\d+", "0", plain(cell))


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
