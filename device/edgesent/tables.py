"""Reading a CSV or JSON Lines file as rows of named columns."""

import csv
import gzip
import logging
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from edgesent.errors import DataError
from edgesent.limits import MAX_REQUEST_BYTES

log = logging.getLogger(__name__)

DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SAMPLE_ROWS = 200
TEXT_COLUMNS = ("text", "sentence", "review", "comment", "feedback", "message", "content", "tweet")
LABEL_COLUMNS = ("label", "sentiment", "class", "polarity", "target", "category", "rating", "stars")
_MOST_TITLE_ROWS = 20
_DELIMITERS = "\t;|,"  # on a tie the first wins, since prose is full of commas


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[str]
    rows: Iterator[Row]


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_table(path: Path, encoding: str = "utf-8") -> Iterator[Table]:
    """The rows of a file, read as they are asked for. Empty rows are left out."""
    suffix = table_suffix(path)
    if suffix not in DELIMITED_SUFFIXES + JSON_SUFFIXES:
        known = ", ".join(DELIMITED_SUFFIXES + JSON_SUFFIXES)
        raise DataError(f"{path}: cannot read this kind of file; save it as one of {known}")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        "".encode(encoding)
    except LookupError:
        raise DataError(f"--encoding {encoding} is not an encoding; try cp1252") from None
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            lines = chain([file.readline().removeprefix("\ufeff")], file)
            read = _read_json_lines if suffix in JSON_SUFFIXES else _read_delimited
            yield read(str(path), lines)
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding} text; name its encoding with --encoding "
            "(cp1252, utf-16 or gb18030, for example)"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else orjson.dumps(value, default=str).decode()


def _read_json_lines(source: str, lines: Iterable[str]) -> Table:
    records = _parse_json_lines(source, lines)
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source} has no rows")
    columns = list({key: None for _, record in sample for key in record})
    rows = (
        Row(line, [cell_text(record.get(column)) for column in columns])
        for line, record in chain(sample, records)
    )
    return Table(source, columns, rows)


def _parse_json_lines(source: str, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, object]]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise DataError(
                f"{source}, line {number}, column {error.colno}: not a JSON object ({error.msg})"
            ) from None
        if not isinstance(record, dict):
            raise DataError(
                f"{source}, line {number}: not a JSON object; each line must look like "
                '{"text": "...", "label": "..."}'
            )
        yield number, {key.strip().casefold(): value for key, value in record.items()}


def _read_delimited(source: str, lines: Iterator[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_REQUEST_BYTES))
    head = list(islice(lines, SAMPLE_ROWS))
    delimiter = max(_DELIMITERS, key=lambda candidate: _evenness(head, candidate))
    rows = _parse_delimited(source, chain(head, lines), delimiter)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source} has no rows")
    if titles := _title_rows(sample):
        log.info("%s: the table starts on line %d, below a title", source, sample[titles].line)
        del sample[:titles]
    if _is_header(sample[0], sample[1:]):
        names = [cell.strip() for cell in sample.pop(0).cells]
    else:
        names = [""] * len(sample[0].cells)
    columns = [name or str(position) for position, name in enumerate(names, start=1)]
    return Table(source, columns, _fit(source, chain(sample, rows), len(columns), delimiter))


def _evenness(lines: list[str], delimiter: str) -> float:
    """The share of rows that this delimiter cuts into one and the same number of cells."""
    try:
        widths = [len(cells) for cells in csv.reader(lines, delimiter=delimiter) if cells]
    except csv.Error:
        return 0.0
    return max(Counter(w for w in widths if w > 1).values(), default=0) / max(len(widths), 1)


def _parse_delimited(source: str, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    # Strict, or one unclosed quote would swallow the rows after it without a word.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if _filled(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{source}, line {line}: a quote is out of place ({error}); "
            'put the cell in quotes and write each quote inside it as ""'
        ) from None


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_known_name(cell: str) -> bool:
    return cell.strip().casefold() in TEXT_COLUMNS + LABEL_COLUMNS


def _title_rows(sample: list[Row]) -> int:
    """The table starts at a header with two known names, or else at the first full row."""
    for index, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        if sum(map(_is_known_name, row.cells)) >= 2:
            return index
    usual = Counter(_filled(row.cells) for row in sample).most_common(1)[0][0]
    full = usual - 1 if usual > 2 else usual  # a column of row numbers often has no name
    return next(index for index, row in enumerate(sample) if _filled(row.cells) >= full)


def _is_header(first: Row, rest: list[Row]) -> bool:
    """A header has no number in it, and none of its names recurs in the column below."""
    for position, cell in enumerate(first.cells):
        name = cell.strip().casefold()
        below = {row.cells[position].strip().casefold() for row in rest if row.cells[position:]}
        if name and (name in below or name.lstrip("+-").replace(".", "", 1).isdecimal()):
            return all(map(_is_known_name, first.cells))
    return True


def _fit(source: str, rows: Iterable[Row], width: int, delimiter: str) -> Iterator[Row]:
    for line, cells in rows:
        if _filled(cells[width:]):
            raise DataError(
                f"{source}, line {line}: {len(cells)} cells in a table of {width} columns; "
                f"a text that holds {delimiter!r} must be in quotes"
            )
        yield Row(line, cells[:width] + [""] * (width - len(cells)))
