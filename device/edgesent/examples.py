"""Texts and their labels from a table."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgesent.errors import DataError
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.tables import ReadOptions, Row, Table, fold_name
from edgesent.tables.columns import find_columns, find_text_column
from edgesent.tables.registry import open_table
from edgesent.tokenizer import is_blank

log = logging.getLogger(__name__)

_SPREADSHEET_ERRORS = {"#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


@dataclass(frozen=True)
class Examples:
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list, compare=False)
    """Each text's row in its file, as a spreadsheet numbers it. Empty if there is no file."""

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, indices: list[int]) -> "Examples":
        return Examples(
            [self.texts[i] for i in indices],
            [self.labels[i] for i in indices],
            [self.row_numbers[i] for i in indices if self.row_numbers],
        )


def read_examples(path: Path, options: ReadOptions) -> Examples:
    with open_table(path, options) as table:
        return examples_in(table, options)[0]


def read_texts(path: Path, options: ReadOptions) -> list[str]:
    with open_table(path, replace(options, needs_labels=False)) as table:
        rows = _rows_of(table)
        text_at = find_text_column(table, rows, options.text_column)
    cells = [row.cells[text_at] for row in rows]
    texts = [cell for cell in cells if not skip_reason(cell)]
    left_out = Counter(filter(None, map(skip_reason, cells)))
    report_reading(table, len(texts), f"text from {table.columns[text_at]!r}", left_out)
    return texts


def examples_in(table: Table, options: ReadOptions) -> tuple[Examples, ReadOptions]:
    """The table's examples, and options that name the columns they came from."""
    rows = _rows_of(table)
    text_at, label_at = find_columns(table, rows, options.text_column, options.label_column)
    text_column, label_column = table.columns[text_at], table.columns[label_at]
    examples = Examples()
    left_out: Counter[str] = Counter()
    line_breaks = 0
    for line, cells, *_ in rows:
        number = line - line_breaks
        if table.delimiter:
            line_breaks += sum(c.count("\n") + c.count("\r") - c.count("\r\n") for c in cells)
        text, label = cells[text_at], cells[label_at]
        if reason := skip_reason(text):
            left_out[reason] += 1
        elif not label.strip() or label in _SPREADSHEET_ERRORS:
            left_out["with no label"] += 1
        elif fold_name(label) == fold_name(label_column) and fold_name(text) == fold_name(
            text_column
        ):
            left_out["that repeat the header"] += 1
        else:
            examples.texts.append(text)
            examples.labels.append(label)
            examples.row_numbers.append(number)
    columns_used = f"text from {text_column!r}, labels from {label_column!r}"
    report_reading(table, len(examples), columns_used, left_out)
    return examples, replace(options, text_column=text_column, label_column=label_column)


def _rows_of(table: Table) -> list[Row]:
    if rows := list(table.rows):
        return rows
    raise DataError(f"{table.source} has no rows")


def skip_reason(text: str) -> str | None:
    """Why a text is left out, in words that can follow "3 rows"."""
    if is_blank(text):
        return "with no text"
    if len(text) > MAX_TEXT_CHARACTERS:
        return f"of over {MAX_TEXT_CHARACTERS:,} characters"
    return None


def report_reading(table: Table, kept: int, columns_used: str, left_out: Counter[str]) -> None:
    left_out = left_out + table.skipped
    losses = "".join(f"; left out {count:,} {reason}" for reason, count in left_out.items())
    summary = f"{table.source}: {kept:,} rows, {columns_used}{losses}"
    if not kept:
        raise DataError(summary)
    log.info(summary)
