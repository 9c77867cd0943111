"""Which comments a page is about, as an SQL condition."""

import re
from dataclasses import dataclass
from datetime import date

from edgesent_console.comments import NEGATIVE, POSITIVE
from edgesent_console.languages import fold
from edgesent_console.themes import singular

IDS_PER_SECOND = 1 << 24
_DAY_SECONDS = 86_400
_THEME_COLUMNS = {POSITIVE: "praise", NEGATIVE: "complaints"}


@dataclass(frozen=True)
class Selection:
    """A field that is None selects everything."""

    first: date | None = None
    last: date | None = None
    place: str | None = None
    language: str | None = None
    labels: tuple[str, ...] | None = None
    is_done: bool | None = None
    # The table `counts` knows nothing of the fields below.
    is_corrected: bool = False
    source: str | None = None
    theme: tuple[str, str] | None = None
    """A side, `POSITIVE` or `NEGATIVE`, and a theme's name."""
    search: str = ""
    id: int | None = None
    before_id: int | None = None
    max_fingerprint: int | None = None

    def in_counts(self) -> tuple[str, list[object]]:
        return _all_of(self._shared_conditions())

    def in_comments(self) -> tuple[str, list[object]]:
        conditions = self._shared_conditions()
        # Only ids are indexed. These bounds hold a whole day in any time zone.
        conditions += [
            ("id >= ?", self.first and _first_id(self.first, -1)),
            ("id < ?", self.last and _first_id(self.last, 2)),
            ("id = ?", self.id),
            ("id < ?", self.before_id),
            ("fingerprint <= ?", self.max_fingerprint),
            ("source = ?", self.source),
        ]
        if self.is_corrected:
            conditions.append(("correction IS NOT NULL",))
        if self.theme:
            column, name = _THEME_COLUMNS[self.theme[0]], singular(self.theme[1])
            either = f"(instr({column}, ?) OR instr({column}, ?))"
            conditions.append((either, f"|{name}|", f"|{name}s|"))
        for word in fold(self.search).split():
            pattern = re.sub(r"[%_\\]", r"\\\g<0>", word)
            conditions.append((r"coalesce(folded, text) LIKE ? ESCAPE '\'", f"%{pattern}%"))
        return _all_of(conditions)

    def _shared_conditions(self) -> list[tuple[object, ...]]:
        labels = self.labels or (None,)
        return [
            ("day >= ?", self.first and str(self.first)),
            ("day <= ?", self.last and str(self.last)),
            ("place = ?", self.place),
            ("language = ?", self.language),
            ("is_done = ?", self.is_done),
            (f"label IN ({', '.join('?' * len(labels))})", *labels),
        ]


def _first_id(day: date, days_later: int) -> int:
    return ((day - date(1970, 1, 1)).days + days_later) * _DAY_SECONDS * IDS_PER_SECOND


def _all_of(conditions: list[tuple[object, ...]]) -> tuple[str, list[object]]:
    """Each condition is SQL, then its parameters. One with a parameter of None is left out."""
    given = [condition for condition in conditions if None not in condition]
    sql = " AND ".join(str(condition[0]) for condition in given) or "TRUE"
    return sql, [parameter for condition in given for parameter in condition[1:]]
