"""Adding a spreadsheet's comments, without those that an earlier upload has added."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from edgesent_console.comments import Comment, fingerprint
from edgesent_console.exports import restore
from edgesent_console.sheet import Sheet
from edgesent_console.store import Store


def import_sheet(store: Store, sheet: Sheet) -> tuple[str, int]:
    """Returns the name of this upload, and how many it added. The sheet counts the rest."""
    store.database.set("uploads", number := store.database.setting("uploads") + 1)
    source, keep_days = f"{sheet.path.name}, upload {number}", store.keep_days

    def kept() -> Iterator[Comment]:
        for comment in _identified(sheet):
            if (date.today() - comment.day).days > keep_days:
                sheet.left_out[f"older than the {keep_days:,} days that you keep"] += 1
            else:
                yield replace(comment, source=source)

    added = store.add(kept())
    sheet.left_out["that you had already"] = sheet.row_count - added - sheet.left_out.total()
    return source, added


def _identified(sheet: Sheet) -> Iterator[Comment]:
    """Equal rows are numbered, because two people may write "Great" on one day."""
    occurrences: Counter[int] = Counter()
    for comment, row in sheet.comments():
        if restored := restore(comment, dict(zip(sheet.columns, row.cells, strict=True))):
            yield restored
        else:
            occurrences[content := comment.fingerprint] += 1
            yield replace(comment, fingerprint=fingerprint(content, occurrences[content]))
