"""Comments as CSV. The table writer sees to it that no cell can run as a formula."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from edgesent.labels import FOUR_SENTIMENTS
from edgesent.tables import Row, Table, delimited
from edgesent_console.comments import Comment
from edgesent_console.sheet import is_true

Columns = dict[str, Callable[[Comment], str]]

CORRECTION_COLUMNS: Columns = {"text": lambda c: c.text, "label": lambda c: c.label}
"""What `edgesent build` reads with no options."""
COMMENT_COLUMNS: Columns = {
    "date": lambda c: datetime.fromtimestamp(c.time).astimezone().isoformat(" "),
    "place": lambda c: c.place,
    "text": lambda c: c.text,
    "sentiment": lambda c: c.label,
    "corrected": lambda c: "true" if c.correction else "false",
    "dealt_with": lambda c: "true" if c.is_done else "false",
    "language": lambda c: c.language,
    "source": lambda c: c.source,
    "edgesent_id": lambda c: f"c{c.fingerprint:016x}",  # the letter stops Excel from rounding it
}


def write_csv(comments: Iterable[Comment], columns: Columns, file: BinaryIO) -> None:
    numbered = enumerate(comments, start=2)
    rows = (Row(line, [cell(comment) for cell in columns.values()]) for line, comment in numbered)
    table = Table("export", list(columns), rows, needs_byte_order_mark=True)
    delimited.write(Path("export.csv"), file, table)


def restore(comment: Comment, cells: dict[str, str]) -> Comment | None:
    """If the row is from an export: the comment with its identity, and what its owner did to it."""
    if not re.fullmatch("c[0-7][0-9a-f]{15}", identity := cells.get("edgesent_id", "")):
        return None
    label = cells.get("sentiment")
    is_corrected = is_true(cells.get("corrected", "")) and label in FOUR_SENTIMENTS
    return replace(
        comment,
        fingerprint=int(identity[1:], 16),
        correction=label if is_corrected else None,
        is_done=is_true(cells.get("dealt_with", "")),
    )
