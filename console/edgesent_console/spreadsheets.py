"""Comments from a spreadsheet, and back into one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from edgesent.errors import DataError
from edgesent.examples import skip_reason
from edgesent.tables import ReadOptions, Row, Table, delimited, name_words
from edgesent.tables.columns import find_text_column
from edgesent.tables.registry import open_table
from edgesent_console.comments import Comment, clean_place, clean_text, fingerprint
from edgesent_console.dates import is_number, read_date
from edgesent_console.languages import fold
from edgesent_console.store import Store

MAX_UPLOAD_ROWS = 200_000

_SAMPLE_ROWS = 2000  # by which the columns are chosen
_ID_COLUMN = "edgesent_id"
_DATE_NAME = re.compile("date|time|created|submitted|datum|zeit|tijd|fecha|data|horodat|日期|时间")
_PLACE_WORDS = {"place", "location", "branch", "site", "store", "shop", "venue", "ort", "standort"}
_PLACE_WORDS |= {
    "filiale",
    "lugar",
    "sucursal",
    "lieu",
    "locatie",
    "vestiging",
    "loja",
    "地点",
    "门店",
}


@dataclass(frozen=True)
class SheetOptions:
    reading: ReadOptions = field(default_factory=ReadOptions)
    date_column: str | None = None
    place_column: str | None = None
    date_order: str | None = None
    """`dmy` or `mdy`."""


class Sheet:
    """A file of comments. Once it is made, its columns are clear and all its dates can be read."""

    def __init__(self, path: Path, options: SheetOptions) -> None:
        self._path, self._reading = path, replace(options.reading, needs_labels=False)
        with open_table(path, self._reading) as table:
            sample = list(islice(table.rows, _SAMPLE_ROWS))
        if not sample:
            raise DataError(f"{path} has no rows")
        self.columns, self.sample = table.columns, sample
        self.text_at = find_text_column(table, sample, options.reading.text_column)
        self.date_at, self.place_at = (
            guess() if name is None else find_text_column(table, sample, name)
            for name, guess in [
                (options.date_column, self._guess_date),
                (options.place_column, self._guess_place),
            ]
        )
        self._day_first = self._find_date_order(options.date_order)
        self.left_out: Counter[str] = Counter()
        self._undated = 0

    def rows(self) -> Iterator[Row]:
        with open_table(self._path, self._reading) as table:
            yield from table.rows

    def comments(self) -> Iterator[tuple[Comment, Row]]:
        """In a file with no dates, they are dated now."""
        now = datetime.now()
        moment = next(filter(None, map(self._date_of, self.sample)), now)
        for row in self.rows():
            text = clean_text(row.cells[self.text_at])
            if reason := skip_reason(text):
                self.left_out[reason] += 1
                continue
            if self.date_at is not None and not row.cells[self.date_at].strip():
                self._undated += 1
            moment = self._date_of(row) or moment
            place = "" if self.place_at is None else clean_place(row.cells[self.place_at])
            time = int(moment.timestamp())
            yield Comment(text, time, fingerprint(row.line), self._path.name, place), row

    def describe(self) -> str:
        roles = {"text": self.text_at, "dates": self.date_at, "places": self.place_at}
        used = [f"{role} from {self.columns[at]!r}" for role, at in roles.items() if at is not None]
        notes = [f"left out {count:,} {reason}" for reason, count in (+self.left_out).items()]
        if self._undated:
            notes.append(f"{self._undated:,} with no date got that of the row above")
        return "; ".join([", ".join(used), *notes])

    def _date_of(self, row: Row) -> datetime | None:
        return None if self.date_at is None else read_date(row.cells[self.date_at], self._day_first)

    def _guess_date(self) -> int | None:
        named = {at for at, name in enumerate(self.columns) if _DATE_NAME.search(fold(name))}

        def holds_dates(at: int) -> bool:
            cells = [cell for row in self.sample[:200] if (cell := row.cells[at].strip())]
            plausible = cells if at in named else [cell for cell in cells if not is_number(cell)]
            dates = sum(bool(read_date(c, True) or read_date(c, False)) for c in plausible)
            return 2 * dates > len(cells)

        found = [at for at in range(len(self.columns)) if at != self.text_at and holds_dates(at)]
        found = [at for at in found if at in named] or found
        if len(found) > 1:
            names = ", ".join(repr(self.columns[at]) for at in found)
            raise DataError(f"{self._path} has dates in {names}; name one with --date-column")
        return found[0] if found else None

    def _guess_place(self) -> int | None:
        names = [set(name_words(name)) - {"name"} for name in self.columns]
        found = [at for at, words in enumerate(names) if words and words <= _PLACE_WORDS]
        return found[0] if len(found) == 1 and found != [self.text_at] else None

    def _find_date_order(self, stated: str | None) -> bool:
        """Whether the day comes first. One date such as 25/12/2026 settles it for the column."""
        if self.date_at is None:
            return True
        orders, ambiguous = {stated == "dmy"} if stated else {True, False}, None
        for row in self.rows():
            if cell := row.cells[self.date_at].strip():
                readings = {order: moment for order in orders if (moment := read_date(cell, order))}
                if not (orders := set(readings)):
                    raise DataError(
                        f"{self._path}, line {row.line}: cannot read {cell[:40]!r} as a date like "
                        "the others; write it as 2026-12-31"
                    )
                ambiguous = cell if len(set(readings.values())) > 1 else ambiguous
        if len(orders) > 1 and ambiguous:
            raise DataError(
                f"{self._path}: cannot tell whether the day or the month comes first in "
                f"{ambiguous!r}; say which with --date-order"
            )
        return max(orders)


def import_sheet(store: Store, sheet: Sheet) -> int:
    """Adds the rows that no earlier upload has added, and returns their number."""
    if (rows := sum(1 for _ in islice(sheet.rows(), MAX_UPLOAD_ROWS + 1))) > MAX_UPLOAD_ROWS:
        raise DataError(f"the file has over {MAX_UPLOAD_ROWS:,} rows; upload it in several parts")
    today, keep_days = date.today(), store.keep_days
    occurrences: Counter[int] = Counter()
    id_at = sheet.columns.index(_ID_COLUMN) if _ID_COLUMN in sheet.columns else None

    def identified() -> Iterator[Comment]:
        for comment, row in sheet.comments():
            if (age := (today - comment.day).days) > keep_days:
                sheet.left_out[f"older than the {keep_days:,} days that you keep"] += 1
            elif age < -1:
                sheet.left_out["dated in the future"] += 1
            elif id_at is not None and re.fullmatch("c[0-7][0-9a-f]{15}", row.cells[id_at]):
                yield replace(comment, fingerprint=int(row.cells[id_at][1:], 16))
            else:
                # Two people may write "Great" on one day, so equal rows are numbered.
                time = None if sheet.date_at is None else comment.time
                occurrences[content := fingerprint(comment.text, time, comment.place)] += 1
                yield replace(comment, fingerprint=fingerprint(content, occurrences[content]))

    added = store.add(identified())
    sheet.left_out["that were here already"] = rows - added - sheet.left_out.total()
    return added


def export_comments(comments: Iterable[Comment], file: BinaryIO) -> None:
    columns = [
        "date",
        "place",
        "text",
        "sentiment",
        "corrected",
        "dealt_with",
        "language",
        "source",
    ]
    rows = (
        [
            datetime.fromtimestamp(c.time).astimezone().isoformat(" "),
            *(c.place, c.text, c.label, str(bool(c.correction)).lower(), str(c.is_done).lower()),
            *(c.language, c.source, f"c{c.fingerprint:016x}"),
        ]
        for c in comments
    )
    _write_csv([*columns, _ID_COLUMN], rows, file)


def export_corrections(comments: Iterable[Comment], file: BinaryIO) -> None:
    """What `edgesent build` reads with no options."""
    _write_csv(["text", "label"], ([comment.text, comment.label] for comment in comments), file)


def _write_csv(columns: Sequence[str], rows: Iterable[list[str]], file: BinaryIO) -> None:
    numbered = (Row(*row) for row in enumerate(rows, start=2))
    table = Table("export", list(columns), numbered, needs_byte_order_mark=True)
    delimited.write(Path("export.csv"), file, table)
