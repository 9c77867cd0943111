"""The overview of a scored file, as one page that needs no server."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from edgesent.errors import DataError
from edgesent.files import write_atomically
from edgesent.labels import FOUR_SENTIMENTS, label_key
from edgesent.tables import PARTS_COLUMN, RESULT_PREFIX, fold_name
from edgesent_console.comments import Comment, Part, clean_text, counted_label, fingerprint
from edgesent_console.database import Database
from edgesent_console.overview import Overview, make_overview
from edgesent_console.rendering import render_static
from edgesent_console.selection import Selection
from edgesent_console.sheet import Sheet, SheetOptions, is_true
from edgesent_console.store import Store

log = logging.getLogger(__name__)

_EXAMPLES = 50
_PART_START = re.compile(rf"(?:^| \| )({'|'.join(FOUR_SENTIMENTS)}): ", re.IGNORECASE)


def write_digest(
    scored: Path, out: Path, options: SheetOptions, days: int | None = None
) -> Overview:
    """Of the whole file, or of its last `days` against the same number of days before."""
    sheet = Sheet(scored, options)
    if days and sheet.date_at is None:
        raise DataError(f"--days needs dates, and {scored} seems to have none; see --date-column")
    with TemporaryDirectory() as folder, closing(Database(Path(folder, "digest.db"))) as database:
        store = Store(database)
        if not store.add(_scored_comments(scored, sheet)):
            raise DataError(f"{scored} has no comments: {sheet.describe()}")
        first, last = store.first_and_last_day()
        period = Selection(last - timedelta(min(days - 1, (last - first).days)) if days else first)
        overview = make_overview(store, period, _EXAMPLES)
    log.info("%s: %s", scored, sheet.describe())
    html = render_static(
        "digest.html",
        overview=overview,
        title=scored.name,
        is_dated=sheet.date_at is not None,
        by=None if sheet.place_at is None else sheet.columns[sheet.place_at],
        has_parts=_result_column(sheet, PARTS_COLUMN) is not None,
    )
    write_atomically(out, html.encode())
    return overview


def _scored_comments(path: Path, sheet: Sheet) -> Iterator[Comment]:
    names = ("sentiment", "uncertain", "language", PARTS_COLUMN)
    columns = [_result_column(sheet, name) for name in names]
    label_at = columns[0]
    labels = set() if label_at is None else {label_key(row.cells[label_at]) for row in sheet.sample}
    if labels.isdisjoint(FOUR_SENTIMENTS):
        raise DataError(
            f"{path} has no column 'sentiment' with labels such as 'positive'; score it first: "
            f"edgesent predict --file {path} --parts --out scored.csv"
        )
    for comment, row in sheet.comments():
        label, uncertain, language, parts = ("" if at is None else row.cells[at] for at in columns)
        yield replace(
            comment,
            fingerprint=fingerprint(row.line),
            model_label=counted_label(label, is_true(uncertain)),
            language=language.strip(),
            parts=tuple(_find_parts(comment.text, parts)),
        )


def _result_column(sheet: Sheet, name: str) -> int | None:
    """The last one, since `predict` adds its columns after the file's own."""
    names = [fold_name(column).replace(RESULT_PREFIX, "") for column in sheet.columns]
    return max((at for at, found in enumerate(names) if found == name), default=None)


def _find_parts(text: str, cell: str) -> Iterator[Part]:
    """From a JSON list, or from `positive: Great coffee | negative: but cold chips`."""
    pieces = _PART_START.split(cell)
    labelled = list(zip(pieces[1::2], pieces[2::2], strict=True))
    with suppress(orjson.JSONDecodeError, TypeError, KeyError):
        labelled = [(str(part["label"]), str(part["text"])) for part in orjson.loads(cell)]
    end = 0
    for label, words in labelled:
        if (start := text.find(words := clean_text(words), end)) >= 0:
            yield Part(start, end := start + len(words), label_key(label))
