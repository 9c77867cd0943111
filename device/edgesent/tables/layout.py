"""Finding the table in a grid of cells: below any title, with or without a header."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from edgesent.errors import DataError
from edgesent.tables import (
    LABEL_COLUMNS,
    TEXT_COLUMNS,
    ReadOptions,
    Row,
    Table,
    count_filled,
    fold_name,
    name_words,
)
from edgesent.tables.guessing import count_words, is_opinion, is_usual_text_name

log = logging.getLogger(__name__)

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS, _MAX_EXTRA_HEADER_ROWS = 20, 2
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER_OR_DATE = re.compile(r"-?\d[-+\d:/., APMTZ]*")
_PANDAS_NAMES = (["0"], ["", "0"], ["0", "1"], ["", "0", "1"])
_PROMPT = re.compile(r".*[?:？：]$|(please|tell us|describe)\b", re.IGNORECASE)
_SURVEY_HEADER_CELL = re.compile(r'\{"ImportId":|Open-Ended Response$')  # Qualtrics, SurveyMonkey


def known_names(options: ReadOptions) -> set[str]:
    usual = {name + ending for name in TEXT_COLUMNS | LABEL_COLUMNS for ending in ("", "s")}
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
    elif not (has_header or options.needs_labels) and _may_be_a_name(sample):
        raise DataError(
            f"{source}: cannot tell whether {sample[0].cells[0]!r} is the column's name or the "
            "first text; add --header if it is the name, or else --no-header"
        )
    if start:
        skipped["above the table"] = start
        log.info("%s: the table starts on line %d, below a title", source, sample[start].line)
    header = sample[start].cells if has_header else []
    names = [cell.strip() for cell in header] or [""] * len(sample[start].cells)
    if delimiter is None:  # a sheet's rows end at their last filled cell
        names += [""] * (max(len(row.cells) for row in sample[start:]) - len(names))
    columns = [name or str(position) for position, name in enumerate(names, start=1)]
    header_rows = has_header and _header_height([row.cells for row in sample[start:]])
    if header_rows > 1:
        skipped["extra header rows"] = header_rows - 1
        log.info("%s: the header has %d rows, and the first gives the names", source, header_rows)
    body = _pad(source, chain(sample[start + header_rows :], rows), len(columns), delimiter)
    header = header and header + columns[len(header) :]
    return Table(source, columns, body, skipped, header=header, delimiter=delimiter)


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
    name_counts = [
        sum(fold_name(cell) in known and not is_number(cell) for cell in cells)
        for cells in grid[:_MAX_TITLE_ROWS]
    ]
    if name_counts[0] >= 2 or grid[0] in _PANDAS_NAMES:
        return 0, True
    if all(len(cells) == 1 for cells in grid):
        # In a single column, only a known name shows that the first line is a header.
        is_named = name_counts[0] == 1 or is_usual_text_name(grid[0][0])
        return (1, True) if name_counts[1:2] == [1] else (0, is_named)
    usual = Counter(map(count_filled, grid)).most_common(1)[0][0]
    min_cells = usual - 1 if usual > 2 else usual  # a column of row numbers often has no name
    full = [at for at, cells in enumerate(grid) if count_filled(cells) >= min_cells]
    # A title can be as wide as the table, but then a header with a known name follows it.
    likely = [
        at for at, count in enumerate(name_counts) if count >= 2 or (count and at in full[:2])
    ]
    asked = {at: len(_asked_names(options) & {*map(fold_name, grid[at])}) for at in likely}
    for at in sorted(likely, key=lambda at: (-asked[at], name_counts[at] < 2)):
        if not _has_repeated_cell(grid, at, fold_name):
            return at, True
    first = full[0]
    # A line such as "Period:,March" is narrower than the header below it.
    is_narrow = count_filled(grid[first]) < usual and grid[first][0].strip() and len(full) > 1
    if (
        is_narrow
        and count_filled(grid[full[1]]) >= usual
        and _has_word_above_numbers(grid, full[1])
    ):
        first = full[1] if _is_header(grid, full[1]) else first
    if _header_height(grid[first:]) > 1 or _is_header(grid, first):
        return first, True
    # With no header, a row that only leaves some cells empty is not a title.
    return next((at for at in range(first) if count_filled(grid[at]) > 1), first), False


def _may_be_a_name(sample: list[Row]) -> bool:
    """Whether a single column starts with a question or a bare phrase, unlike its other cells."""

    def is_like_name(cell: str) -> bool:
        is_bare = count_words(cell) <= 2 and cell[-1:].isalnum() and not is_opinion(cell)
        return len(cell) < 200 and (is_bare or bool(_PROMPT.match(cell)))

    if any(len(row.cells) > 1 for row in sample):
        return False
    first, *others = (is_like_name(row.cells[0].strip()) for row in sample)
    return first and sum(others) < len(others) / 2


def _has_word_above_numbers(grid: list[list[str]], index: int) -> bool:
    """Whether this row has a word above a column of numbers or dates."""
    words = (at for at, cell in enumerate(grid[index]) if cell[:1].isalpha())
    return any(_is_column_of(_NUMBER_OR_DATE, grid[index + 1 :], at) for at in words)


def _is_header(grid: list[list[str]], index: int) -> bool:
    """A header is unlike the rows below it. Its only numbers are years, or 1, 2, 3 and so on."""
    numbers = list(filter(is_number, grid[index]))
    if numbers[1:] and all(number == str(n) for n, number in enumerate(numbers, start=1)):
        return _has_word_above_numbers(grid, index)
    below = grid[index + 1 :]
    names = [
        "year" if _YEAR.fullmatch(cell) and not _is_column_of(_YEAR, below, at) else cell
        for at, cell in enumerate(grid[index])
    ]
    grid = [*grid[:index], names, *below]
    return not any(map(is_number, names)) and not _has_repeated_cell(grid, index, cell_pattern)


def _header_height(grid: list[list[str]]) -> int:
    """Survey tools add rows of question texts and ids below the names."""
    below = grid[1 + _MAX_EXTRA_HEADER_ROWS :]
    numeric = [at for at in range(len(grid[0])) if _is_column_of(_NUMBER_OR_DATE, below, at)]

    def has_words_for_numbers(cells: list[str]) -> bool:
        words = {cells[at] for at in numeric if cells[at:] and cells[at][:1].isalpha()}
        return len(words) == len(numeric) > 0

    def is_extra(cells: list[str]) -> bool:
        if any(map(_SURVEY_HEADER_CELL.match, cells)):
            return True
        if not (has_words_for_numbers(grid[0]) and has_words_for_numbers(cells)):
            return False
        # One "n/a" in place of a number does not make a header, unless it repeats the name.
        name, cell = (name_words(row[numeric[0]]) for row in (grid[0], cells))
        return len(numeric) > 1 or cell == name

    extra = [
        at for at, cells in enumerate(grid[: len(grid) - len(below)]) if at and is_extra(cells)
    ]
    return 1 + max(extra, default=0)


def _is_column_of(form: re.Pattern[str], grid: list[list[str]], at: int) -> bool:
    cells = [row[at].strip() for row in grid if row[at:] and row[at].strip()]
    return 2 * len(cells) > len(grid) and all(map(form.fullmatch, cells))


def _asked_names(options: ReadOptions) -> set[str]:
    return {fold_name(name) for name in (options.text_column, options.label_column) if name}


def _has_repeated_cell(grid: list[list[str]], index: int, form: Callable[[str], str]) -> bool:
    """Whether some cell of this row is common in its column, which a header's cell never is."""
    rest = [cells for cells in grid if cells != grid[index] and count_filled(cells) > 1]
    return any(
        name and sum(form(cells[at]) == name for cells in rest if cells[at:]) > len(rest) / 100
        for at, name in enumerate(map(form, grid[index]))
    )


def cell_pattern(cell: str) -> str:
    """The same for T-7 and T-12, and for any two dates."""
    return re.sub(r"\d+", "0", fold_name(cell))


def _pad(source: str, rows: Iterable[Row], width: int, delimiter: str | None) -> Iterator[Row]:
    for row in rows:
        line, cells, values = row.line, row.cells, row.values
        if len(cells) == width:
            yield row
        elif count_filled(cells[width:]):
            remedy = (
                f"a text that holds {delimiter!r} must be in quotes"
                if delimiter
                else "give each column a name"
            )
            raise DataError(
                f"{source}, line {line}: {len(cells)} cells in a table of {width} columns; {remedy}"
            )
        else:
            missing = width - len(cells)
            values = values and values[:width] + [None] * missing
            yield row._replace(cells=cells[:width] + [""] * missing, values=values)
