"""Labelled texts from a table, or from a folder of splits."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from edgesent.errors import DataError
from edgesent.limits import MAX_TEXT_CHARACTERS
from edgesent.tables import (
    LABEL_COLUMNS,
    SAMPLE_ROWS,
    TEXT_COLUMNS,
    Row,
    Table,
    open_table,
    table_suffix,
)
from edgesent.tokenizer import is_blank

log = logging.getLogger(__name__)

SPLIT_NAMES = {"train": "train", "dev": "dev", "validation": "dev", "test": "test"}


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Examples:
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, indices: list[int]) -> "Examples":
        return Examples([self.texts[i] for i in indices], [self.labels[i] for i in indices])


def read_examples(path: Path, options: ReadOptions) -> Examples:
    with open_table(path, options.encoding) as table:
        return examples_in(table, options)


def examples_in(table: Table, options: ReadOptions) -> Examples:
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{table.source} has a header and no rows")
    text_at, label_at = _find_columns(table, sample, options)
    examples = Examples()
    left_out: Counter[str] = Counter()
    for _, cells in chain(sample, table.rows):
        text, label = cells[text_at], cells[label_at]
        if is_blank(text):
            left_out["with no text"] += 1
        elif not label.strip():
            left_out["with no label"] += 1
        elif len(text) > MAX_TEXT_CHARACTERS:
            left_out[f"of over {MAX_TEXT_CHARACTERS:,} characters"] += 1
        elif (text, label) == (table.columns[text_at], table.columns[label_at]):
            left_out["that repeat the header"] += 1
        else:
            examples.texts.append(text)
            examples.labels.append(label)
    summary = (
        f"{table.source}: {len(examples):,} rows, text from {table.columns[text_at]!r}, "
        f"labels from {table.columns[label_at]!r}"
    ) + "".join(f"; left out {count:,} {reason}" for reason, count in left_out.items())
    if not examples:
        raise DataError(summary)
    log.info(summary)
    return examples


def find_splits(folder: Path) -> dict[str, Path]:
    """The files named train, dev (or validation) and test."""
    splits: dict[str, Path] = {}
    ignored = []
    for path in sorted(folder.iterdir()):
        stem = path.name.lower().removesuffix(".gz").removesuffix(table_suffix(path))
        split = SPLIT_NAMES.get(stem) if path.is_file() else None
        if split is None:
            ignored.append(path.name)
        elif splits.setdefault(split, path) != path:
            raise DataError(f"{splits[split]} and {path.name} are both the {split} split; keep one")
    if not splits:
        raise DataError(f"{folder} has no file named train, dev, validation or test")
    if ignored:
        log.info("%s: ignored %s", folder, ", ".join(ignored))
    return splits


def _find_columns(table: Table, sample: list[Row], options: ReadOptions) -> tuple[int, int]:
    """Columns go by the user's word, then by a usual name, then by what they hold."""
    values = [[row.cells[at].strip() for row in sample] for at in range(len(table.columns))]
    texts = _named(table, options.text_column, TEXT_COLUMNS)
    labels = _named(table, options.label_column, LABEL_COLUMNS)
    texts = texts or [at for at, v in enumerate(values) if at not in labels and _like_prose(v)]
    labels = labels or [at for at, v in enumerate(values) if at not in texts and _like_classes(v)]
    for role, found in (("text", texts), ("label", labels)):
        if len(found) != 1 or texts == labels:
            raise DataError(
                f"{table.source}: cannot tell which column holds the {role}; name it with "
                f"--{role}-column (the columns are {_listed(table)})"
            )
    return texts[0], labels[0]


def _named(table: Table, asked: str | None, usual: tuple[str, ...]) -> list[int]:
    """The columns with the asked name or, unasked, the usual ones. The first usual name wins."""
    names = [column.casefold() for column in table.columns]
    if asked is not None:
        usual = (asked.strip().casefold(),)
        if usual[0] not in names:
            raise DataError(f"{table.source} has no column {asked!r}, only {_listed(table)}")
    wanted = usual[:1] if usual[0] in names else usual
    return [at for at, name in enumerate(names) if name in wanted]


def _like_prose(values: list[str]) -> bool:
    wordy = {value for value in values if " " in value or not value.isascii()}
    return sum(any(map(str.isalpha, value)) for value in wordy) > len(values) / 4


def _like_classes(values: list[str]) -> bool:
    filled = [value.casefold() for value in values if value]
    return 2 <= len(set(filled)) <= max(len(filled) / 2, 2)


def _listed(table: Table) -> str:
    return ", ".join(repr(column[:40]) for column in table.columns)
