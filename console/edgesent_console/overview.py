"""The figures of the overview, for the console and for a digest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby
from typing import Literal

from edgesent_console.comments import COMPLAINTS, POSITIVE
from edgesent_console.ranking import MAX_COMMENTS_READ, Ranking, rank_themes
from edgesent_console.selection import Selection
from edgesent_console.shares import MIN_COMMENTS_FOR_PERCENT, Share
from edgesent_console.store import Store

_MAX_COLUMNS, _MIN_COLUMNS = 53, 4
_UNITS: dict[str, Callable[[date], object]] = {
    "day": lambda day: day,
    "week": lambda day: day.isocalendar()[:2],
    "month": lambda day: (day.year, day.month),
    "year": lambda day: day.year,
}


@dataclass(frozen=True)
class Group:
    """Some comments, as counts by label, and those of the period before."""

    counts: Counter[str]
    earlier: Counter[str] = field(default_factory=Counter)

    @property
    def before(self) -> "Group":
        return Group(self.earlier)

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def praise(self) -> Share:
        return Share.of((POSITIVE,), self.counts)

    @property
    def complaints(self) -> Share:
        return Share.of(COMPLAINTS, self.counts)


@dataclass(frozen=True)
class Timeline:
    unit: str
    columns: list[tuple[date, date, Group]]
    """Each with its first and last day."""

    @property
    def peak(self) -> int:
        return max(group.total for *_, group in self.columns)


@dataclass(frozen=True)
class Overview:
    first: date
    last: date
    days_before: int
    """Fewer than `days` if the comments begin within the period before."""
    whole: Group
    counts: Timeline
    shares: Timeline
    """It has wider columns than `counts` if those hold too few comments for a share."""
    places: dict[str, Group]
    """The largest first, as are the languages."""
    languages: dict[str, Group]
    themes: dict[str, Ranking]

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def themes_are_estimated(self) -> bool:
        return self.whole.total > MAX_COMMENTS_READ


def make_overview(store: Store, selection: Selection, examples: int = 15) -> Overview:
    """A period that is left open ends where the comments end. `examples` is for each theme."""
    oldest, newest = store.first_and_last_day()
    last = selection.last or newest
    first = selection.first or min(oldest, last)
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    previous = replace(selection, first=first - timedelta(len(days)), last=first - timedelta(1))

    def groups(column: Literal["place", "language"]) -> dict[str, Group]:
        now, before = store.count_by(column, selection), store.count_by(column, previous)
        largest_first = sorted(now, key=lambda name: -now[name].total())
        return {name: Group(now[name], before[name]) for name in largest_first}

    by_day = store.count_by("day", selection)
    whole = Group(_sum(*by_day.values()), _sum(*store.count_by("day", previous).values()))

    def timeline(unit: str) -> Timeline:
        spans = (list(span) for _, span in groupby(days, _UNITS[unit]))
        return Timeline(
            unit, [(s[0], s[-1], Group(_sum(*(by_day[str(d)] for d in s)))) for s in spans]
        )

    sizes = {unit: len(set(map(key, days))) for unit, key in _UNITS.items()}
    finest, *coarser = [unit for unit in _UNITS if sizes[unit] <= _MAX_COLUMNS] or ["year"]
    is_thin = whole.total < MIN_COMMENTS_FOR_PERCENT * sizes[finest]
    can_widen = coarser and sizes[coarser[0]] >= _MIN_COLUMNS
    return Overview(
        first=first,
        last=last,
        days_before=min(len(days), (first - oldest).days),
        whole=whole,
        counts=timeline(finest),
        shares=timeline(coarser[0] if is_thin and can_widen else finest),
        places=groups("place"),
        languages=groups("language"),
        themes=rank_themes(store, selection, whole.total, examples),
    )


def _sum(*counts: Counter[str]) -> Counter[str]:
    return sum(counts, Counter())
