"""Reading a CSV or JSON Lines file as rows of named columns."""

import gzip
import logging
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import orjson

from edgesent.delimited import Row, filled, split_rows
from edgesent.errors import DataError

log = logging.getLogger(__name__)

DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SAMPLE_ROWS = 200
TEXT_COLUMNS = ("text", "sentence", "review", "comment", "feedback", "message", "content", "tweet")
LABEL_COLUMNS = ("label", "sentiment", "class", "polarity", "target", "category", "rating", "stars")
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[str]
    rows: Iterator[Row]
    delimiter: str | None = None


def plain(name: str) -> str:
    return name.removeprefix("\ufeff").strip().casefold()


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_table(
    path: Path, encoding: str = "utf-8", asked: Collection[str] = (), whole_lines: bool = False
) -> Iterator[Table]:
    """A file's rows, read as they are needed. The column names `asked` help to find its header."""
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
            if whole_lines:
                rows = (Row(at, [line.rstrip("\r\n")]) for at, line in enumerate(lines, start=1))
                yield Table(str(path), ["text"], rows)
            elif suffix in JSON_SUFFIXES:
                yield _read_json_lines(str(path), lines)
            else:
                yield _read_delimited(str(path), lines, asked)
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
    sample = list(islice(records, _SAMPLE_ROWS))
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
        if line.lstrip().startswith("["):
            raise DataError(
                f"{source}, line {number}: an array; write one JSON object on each line"
            )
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
        yield number, {plain(key): value for key, value in record.items()}


def _read_delimited(source: str, lines: Iterator[str], asked: Collection[str]) -> Table:
    delimiter, rows = split_rows(source, lines)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{source} has no rows")
    start, has_header = _find_start(sample, {*TEXT_COLUMNS, *LABEL_COLUMNS, *map(plain, asked)})
    if start:
        log.info("%s: the table starts on line %d, below a title", source, sample[start].line)
    names = [cell.strip() if has_header else "" for cell in sample[start].cells]
    columns = [name or str(position) for position, name in enumerate(names, start=1)]
    body = chain(sample[start + has_header :], rows)
    return Table(source, columns, _fit(source, body, len(columns), delimiter), delimiter)


def _find_start(sample: list[Row], known: Set[str]) -> tuple[int, bool]:
    """Where the table starts below any title, and whether it starts with a header."""
    hits = [
        sum(plain(cell) in known and not _is_number(cell) for cell in row.cells)
        for row in sample[:_MOST_TITLE_ROWS]
    ]
    if max(hits) >= 2:
        return next(at for at, count in enumerate(hits) if count >= 2), True
    if sample[0].cells in (["0", "1"], ["", "0", "1"]):  # what pandas calls unnamed columns
        return 0, True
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
        if name and (_is_number(name) or repeats > len(below) / 100):
            return False
    return True


def _is_number(cell: str) -> bool:
    return cell.strip().lstrip("+-").replace(".", "", 1).isdecimal()


def _fit(source: str, rows: Iterable[Row], width: int, delimiter: str) -> Iterator[Row]:
    for line, cells in rows:
        if filled(cells[width:]):
            raise DataError(
                f"{source}, line {line}: {len(cells)} cells in a table of {width} columns; "
                f"a text that holds {delimiter!r} must be in quotes"
            )
        yield Row(line, cells[:width] + [""] * (width - len(cells)))
