"""Keeping, finding, counting and deleting comments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from typing import Any, Literal

import orjson

from edgesent_console.comments import FORM, MQTT, NEGATIVE, POSITIVE, Comment, Part
from edgesent_console.database import Database
from edgesent_console.languages import fold
from edgesent_console.selection import IDS_PER_SECOND, Selection
from edgesent_console.themes import themes_of

# Long jobs go in steps of this size, so that a visitor never waits long for the database.
_ROWS_AT_ONCE = 1000

_INSERT = f"""
INSERT INTO comments
SELECT coalesce(max(id) + 1, :id), :fingerprint, :day, :source, :place, :language, :model_label,
    :correction, :is_done, :praise, :complaints, :parts, :text, :folded
FROM comments WHERE id >= :id AND id < :id + {IDS_PER_SECOND}
ON CONFLICT (fingerprint) DO NOTHING
"""
_RELABEL = """
UPDATE comments
SET (language, model_label, correction, praise, complaints, parts)
    = (:language, :model_label, :correction, :praise, :complaints, :parts)
WHERE fingerprint = :fingerprint
"""
_SHIFT = f"""
UPDATE OR IGNORE comments
SET id = id + :seconds * {IDS_PER_SECOND},
    day = date(id / {IDS_PER_SECOND} + :seconds, 'unixepoch', 'localtime')
WHERE id >= :first * {IDS_PER_SECOND} AND id < :end * {IDS_PER_SECOND}
    AND source IN ('{FORM}', '{MQTT}')
"""
_BURY = f"""
INSERT OR IGNORE INTO tombstones
SELECT fingerprint, day FROM comments WHERE id = ? AND source NOT IN ('{FORM}', '{MQTT}')
"""
# In the order of a Comment's fields.
_SELECT = f"""
SELECT text, id / {IDS_PER_SECOND}, fingerprint, source, place, language, model_label, correction,
    is_done, id, parts
FROM comments
"""


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, comments: Iterable[Comment]) -> int:
        """Returns how many of them were new."""
        rows, added = map(_row_of, comments), 0
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            self.database.check_room()
            with self.database.transaction() as writer:
                added += writer.executemany(_INSERT, batch).rowcount
        return added

    def relabel(self, comments: Iterable[Comment]) -> None:
        rows = list(map(_row_of, comments))
        with self.database.transaction() as writer:
            writer.executemany(_RELABEL, rows)

    def mark_done(self, selection: Selection, is_done: bool) -> int:
        update = f"UPDATE comments SET is_done = {is_done} WHERE"
        return sum(self.database.write(f"{update} {ids}") for ids in self._id_batches(selection))

    def delete(self, selection: Selection) -> int:
        deleted = 0
        for ids in self._id_batches(selection):
            with self.database.transaction() as writer:
                deleted += writer.execute(f"DELETE FROM comments WHERE {ids}").rowcount
                writer.execute("UPDATE settings SET needs_vacuum = 1")
        self.database.erase_deleted()
        return deleted

    def delete_for_good(self, id_: int) -> None:
        """Unlike after `delete`, no upload can bring the comment back."""
        self.database.write(_BURY, [id_])
        self.delete(Selection(id=id_))

    def has(self, fingerprint: int) -> bool:
        query = "SELECT 1 FROM comments WHERE fingerprint = ?"
        return bool(self.database.read(query, [fingerprint]))

    def find(self, selection: Selection, limit: int) -> list[Comment]:
        """The newest first."""
        return [_comment_of(row) for row in self._newest(_SELECT, selection, limit)]

    def get(self, ids: Iterable[int]) -> list[Comment]:
        query = f"{_SELECT} WHERE {_has_id(ids)} ORDER BY id DESC"
        return [_comment_of(row) for row in self.database.read(query)]

    def find_all(self, selection: Selection) -> Iterator[Comment]:
        while batch := self.find(selection, _ROWS_AT_ONCE):
            yield from batch
            selection = replace(selection, before_id=batch[-1].id)

    def waiting(self, limit: int) -> list[Comment]:
        """The newest first, so that a visitor's comment overtakes a large upload."""
        query = f"{_SELECT} WHERE model_label = 'waiting' ORDER BY id DESC LIMIT ?"
        return [_comment_of(row) for row in self.database.read(query, [limit])]

    def count(self, selection: Selection) -> int:
        condition, parameters = selection.in_comments()
        query = f"SELECT count(*) FROM comments WHERE {condition}"
        return int(self.database.read(query, parameters)[0][0])

    def count_by(
        self, column: Literal["day", "place", "language", "is_done"], selection: Selection
    ) -> dict[Any, Counter[str]]:
        """For each value in the column, how many comments have each label."""
        condition, parameters = selection.in_counts()
        query = f"SELECT {column}, label, sum(count) FROM counts WHERE {condition} GROUP BY 1, 2"
        counts: dict[Any, Counter[str]] = defaultdict(Counter)
        for value, label, count in self.database.read(query, parameters):
            counts[value][label] = count
        return counts

    def count_corrections(self) -> Counter[str]:
        query = "SELECT correction, count(*) FROM comments WHERE correction IS NOT NULL GROUP BY 1"
        return Counter(dict(self.database.read(query)))

    def values_of(self, column: Literal["place", "language"], limit: int = 200) -> list[str]:
        query = f"SELECT DISTINCT {column} FROM counts LIMIT ?"
        return sorted((value for (value,) in self.database.read(query, [limit])), key=fold)

    def first_and_last_day(self) -> tuple[date, date]:
        query = "SELECT (SELECT min(day) FROM counts), (SELECT max(day) FROM counts)"
        first, last = (day or str(date.today()) for day in self.database.read(query)[0])
        return date.fromisoformat(first), date.fromisoformat(last)

    def themes(self, selection: Selection, limit: int) -> tuple[list[int], dict[str, list[str]]]:
        """The newest comments' ids and, for each side, their themes as `|Price|pizza|`."""
        rows = self._newest("SELECT id, praise, complaints FROM comments", selection, limit)
        ids, praise, complaints = ([row[at] for row in rows] for at in range(3))
        return ids, {POSITIVE: praise, NEGATIVE: complaints}

    @property
    def keep_days(self) -> int:
        return int(self.database.setting("keep_days"))

    def delete_expired(self) -> None:
        old = expired(self.keep_days)
        self.database.write("DELETE FROM tombstones WHERE day <= ?", [str(old.last)])
        self.delete(old)
        self.database.erase_deleted(can_wait=True)

    def shift_times(self, first: int, last: int, seconds: int) -> None:
        """Move the comments that our own clock dated from `first` to `last`."""
        self.database.write(_SHIFT, {"first": first, "end": last + 1, "seconds": seconds})

    def places(self) -> list[str]:
        """Those that have a form of their own."""
        return sorted((name for (name,) in self.database.read("SELECT name FROM places")), key=fold)

    def add_place(self, name: str) -> None:
        self.database.write("INSERT OR IGNORE INTO places VALUES (?)", [name])

    def remove_place(self, name: str) -> None:
        self.database.write("DELETE FROM places WHERE name = ?", [name])

    def _newest(self, select: str, selection: Selection, limit: int) -> list[Any]:
        condition, parameters = selection.in_comments()
        query = f"{select} WHERE {condition} ORDER BY id DESC LIMIT ?"
        return self.database.read(query, [*parameters, limit])

    def _id_batches(self, selection: Selection) -> Iterator[str]:
        """SQL conditions that together cover the selection."""
        while rows := self._newest("SELECT id FROM comments", selection, _ROWS_AT_ONCE):
            yield _has_id(id_ for (id_,) in rows)
            selection = replace(selection, before_id=rows[-1][0])


def expired(keep_days: int) -> Selection:
    return Selection(last=date.today() - timedelta(keep_days + 1))


def _has_id(ids: Iterable[int]) -> str:
    return f"id IN ({', '.join(f'{id_:d}' for id_ in ids)})"


def _row_of(comment: Comment) -> dict[str, object]:
    folded = fold(comment.text)
    return {name: getattr(comment, name) for name in Comment.__slots__} | {
        "id": comment.time * IDS_PER_SECOND,
        "day": str(comment.day),
        "praise": _joined(themes_of(comment, POSITIVE)),
        "complaints": _joined(themes_of(comment, NEGATIVE)),
        "parts": orjson.dumps(comment.parts, default=tuple).decode(),
        # LIKE ignores the case of ASCII letters only.
        "folded": None if folded.encode() == comment.text.encode().lower() else folded,
    }


def _joined(themes: set[str]) -> str:
    return f"|{'|'.join(sorted(themes))}|" if themes else ""


def _comment_of(row: Any) -> Comment:
    *fields, parts = row
    return replace(Comment(*fields), parts=tuple(Part(*part) for part in orjson.loads(parts)))
