"""Adding a spreadsheet's comments, without those that an earlier upload has added."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from edgesent_console.comments import Comment, fingerprint
from edgesent_console.exports import ID_COLUMN
from edgesent_console.sheet import Sheet
from edgesent_console.store import Store

_MAX_COMMON_CHARACTERS = 40  # two people may well write the same text of this length


def import_sheet(store: Store, sheet: Sheet) -> int:
    """Returns how many were added. The sheet counts the others."""
    added = store.add(_in_time(_identified(sheet), store.keep_days, sheet.left_out))
    sheet.left_out["that were here already"] = sheet.row_count - added - sheet.left_out.total()
    return added


def _identified(sheet: Sheet) -> Iterator[Comment]:
    """With fingerprints that stay the same when the file grows."""
    id_at = sheet.columns.index(ID_COLUMN) if ID_COLUMN in sheet.columns else None
    occurrences: Counter[int] = Counter()
    text_above = ""
    for comment, row in sheet.comments():
        if id_at is not None and re.fullmatch("c[0-7][0-9a-f]{15}", row.cells[id_at]):
            yield replace(comment, fingerprint=int(row.cells[id_at][1:], 16))
            continue
        # With no date, only its neighbour tells this week's "Great" from last week's.
        neighbour = text_above if len(comment.text) <= _MAX_COMMON_CHARACTERS else ""
        context = neighbour if sheet.date_at is None else comment.time
        occurrences[content := fingerprint(comment.text, comment.place, context)] += 1
        yield replace(comment, fingerprint=fingerprint(content, occurrences[content]))
        text_above = comment.text


def _in_time(
    comments: Iterator[Comment], keep_days: int, left_out: Counter[str]
) -> Iterator[Comment]:
    today = date.today()
    for comment in comments:
        if (age := (today - comment.day).days) > keep_days:
            left_out[f"older than the {keep_days:,} days that you keep"] += 1
        elif age < -1:  # another time zone may be a day ahead
            left_out["dated in the future"] += 1
        else:
            yield comment
