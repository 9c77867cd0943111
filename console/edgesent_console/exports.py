"""Comments as CSV. The table writer sees to it that no cell can run as a formula."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from edgesent.tables import Row, Table, delimited
from edgesent_console.comments import Comment

Columns = dict[str, Callable[[Comment], str]]

ID_COLUMN = "edgesent_id"
"""By this, an upload of an export knows the comments that are here already."""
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
    ID_COLUMN: lambda c: f"c{c.fingerprint:016x}",  # the letter stops Excel from rounding it
}


def write_csv(comments: Iterable[Comment], columns: Columns, file: BinaryIO) -> None:
    numbered = enumerate(comments, start=2)
    rows = (Row(line, [cell(comment) for cell in columns.values()]) for line, comment in numbered)
    table = Table("export", list(columns), rows, needs_byte_order_mark=True)
    delimited.write(Path("export.csv"), file, table)
