"""A spreadsheet of comments: finding its texts, dates and places."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from edgesent.errors import DataError
from edgesent.examples import skip_reason
from edgesent.tables import ReadOptions, Row, name_words
from edgesent.tables.columns import find_text_column
from edgesent.tables.registry import open_table
from edgesent_console.comments import Comment, clean_place, clean_text, fingerprint
from edgesent_console.dates import is_number, read_date
from edgesent_console.languages import fold

_SAMPLE_ROWS = 2000  # by which the columns are chosen
_MAX_COMMON_CHARACTERS = 40  # two people may well write the same text of this length
# A spreadsheet program saves this word in its own language.
_TRUE = {"true", "1", "wahr", "verdadero", "vrai", "waar", "verdadeiro"}
_SURE_DATE_WORDS = {"date", "timestamp", "datum", "zeitstempel", "fecha", "日期"}
_DATE_NAME = re.compile("date|time|created|submitted|datum|zeit|tijd|fecha|data|horodat|日期|时间")
_PLACE_NAME = re.compile(
    "(place|location|branch|site|store|shop|venue|ort|standort|filiale|lugar|sucursal|lieu|locatie"
    "|vestiging|loja|地点|门店)([ _]?name)?"
)


@dataclass(frozen=True)
class SheetOptions:
    reading: ReadOptions = field(default_factory=ReadOptions)
    date_column: str | None = None
    place_column: str | None = None
    """Either column may be `none`. If it is not given, it is guessed."""
    date_order: str | None = None
    """`dmy` or `mdy`."""


class Sheet:
    """A file of comments. Once it is made, its columns are clear and all its rows can be read."""

    def __init__(self, path: Path, options: SheetOptions, max_rows: float = math.inf) -> None:
        self.path, self._max_rows = path, max_rows
        self._reading = replace(options.reading, needs_labels=False)
        with open_table(path, self._reading) as table:
            self.columns, self.sample = table.columns, list(islice(table.rows, _SAMPLE_ROWS))
        if not self.sample:
            raise DataError(f"{path} has no rows")

        def column(name: str | None, guess: Callable[[], int | None]) -> int | None:
            if name is None:
                return guess()
            return None if name == "none" else find_text_column(table, self.sample, name)

        self.text_at = find_text_column(table, self.sample, options.reading.text_column)
        self.date_at = column(options.date_column, self._guess_date)
        self.place_at = column(options.place_column, self._guess_place)
        self._day_first = self._find_date_order(options.date_order)
        self.left_out: Counter[str] = Counter()
        self.row_count = self._undated = 0

    def _rows(self) -> Iterator[Row]:
        with open_table(self.path, self._reading) as table:
            for count, row in enumerate(table.rows, start=1):
                if count > self._max_rows:
                    raise DataError(f"{self.path} has over {self._max_rows:,} rows; split it")
                yield row

    def comments(self) -> Iterator[tuple[Comment, Row]]:
        """Equal rows get equal fingerprints, also in a later version of the file."""
        now, text_above, places = datetime.now(), "", dict[str, str]()
        moment = next(filter(None, map(self._date_of, self.sample)), now)
        for row in self._rows():
            self.row_count += 1
            text, moment = clean_text(row.cells[self.text_at]), self._date_of(row) or moment
            # Another time zone may be a day ahead.
            is_future = (moment.date() - now.date()).days > 1
            if reason := "dated in the future" if is_future else skip_reason(text):
                self.left_out[reason] += 1
                continue
            place = "" if self.place_at is None else clean_place(row.cells[self.place_at])
            place = places.setdefault(fold(place), place)
            if self.date_at is None:  # only its neighbour tells this week's "Great" from the last
                context = text_above if len(text) <= _MAX_COMMON_CHARACTERS else ""
            else:  # as written, and without the seconds, which Excel drops
                context = f"{moment:%Y-%m-%d %H:%M}"
                self._undated += not row.cells[self.date_at].strip()
            identity, text_above = fingerprint(text, fold(place), context), text
            yield Comment(text, int(moment.timestamp()), identity, self.path.name, place), row

    def describe(self) -> str:
        roles = {"text": self.text_at, "dates": self.date_at, "places": self.place_at}
        used = [f"{role} from {self.columns[at]!r}" for role, at in roles.items() if at is not None]
        notes = [f"left out {count:,} {reason}" for reason, count in (+self.left_out).items()]
        if self.date_at is None:
            notes.insert(0, "no dates")
        if self._undated:
            notes.append(f"{self._undated:,} with no date got that of the row above")
        return "; ".join([", ".join(used), *notes])

    def _date_of(self, row: Row) -> datetime | None:
        return None if self.date_at is None else read_date(row.cells[self.date_at], self._day_first)

    def _guess_date(self) -> int | None:
        filled = {at for row in self.sample for at, cell in enumerate(row.cells) if cell.strip()}
        named = {at for at in filled - {self.text_at} if _DATE_NAME.search(fold(self.columns[at]))}

        def holds_dates(at: int) -> bool:
            cells = [cell for row in self.sample[:200] if (cell := row.cells[at].strip())]
            plausible = cells if at in named else [cell for cell in cells if not is_number(cell)]
            dates = sum(bool(read_date(c, True) or read_date(c, False)) for c in plausible)
            return 2 * dates > len(cells)

        found = [at for at in range(len(self.columns)) if at != self.text_at and holds_dates(at)]
        # If dates that we cannot read are all there is, that must be said, and not passed over.
        promised = [at for at in named if _SURE_DATE_WORDS & {*name_words(self.columns[at])}]
        found = [at for at in found if at in named] or found or promised
        if len(found) > 1:
            names = ", ".join(repr(self.columns[at]) for at in found)
            raise DataError(f"{self.path} has dates in {names}; name one with --date-column")
        return found[0] if found else None

    def _guess_place(self) -> int | None:
        found = [at for at, name in enumerate(self.columns) if _PLACE_NAME.fullmatch(fold(name))]
        return found[0] if len(found) == 1 and found != [self.text_at] else None

    def _find_date_order(self, stated: str | None) -> bool:
        """Whether the day comes first. One date such as 25/12/2026 settles it for the column."""
        orders, ambiguous = {stated == "dmy"} if stated else {True, False}, None
        for row in self._rows():
            if self.date_at is not None and (cell := row.cells[self.date_at].strip()):
                readings = {order: moment for order in orders if (moment := read_date(cell, order))}
                if not (orders := set(readings)):
                    raise DataError(
                        f"{self.path}, line {row.line}: cannot read {cell[:40]!r} as a date like "
                        "the others; write it as 2026-12-31, or give none as --date-column"
                    )
                ambiguous = cell if len(set(readings.values())) > 1 else ambiguous
        if len(orders) > 1 and ambiguous:
            raise DataError(
                f"{self.path}: cannot tell whether the day or the month comes first in "
                f"{ambiguous!r}; say which with --date-order"
            )
        return max(orders)


def is_true(cell: str) -> bool:
    return fold(cell).strip() in _TRUE
