"""Which column holds the texts, and which the labels. If two are plausible, the user is asked."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from edgesent.errors import DataError
from edgesent.limits import MAX_LABELS
from edgesent.tables import (
    LABEL_COLUMNS,
    PARTS_COLUMN,
    RESULT_COLUMNS,
    RESULT_PREFIX,
    TEXT_COLUMNS,
    Row,
    Table,
    fold_name,
)

log = logging.getLogger(__name__)

_TEXT_WORDS = {*TEXT_COLUMNS, "body"}
_AUTHOR_WORDS = {"customer", "user", "guest", "visitor", "your", "full"}
# A column whose name has one of these words is about something other than the author's opinion.
_OTHER_WORDS = {"name", "author", "title", "subject", "address", "product", "note", "error"}
_OTHER_WORDS |= {"reply", "replie", "response", "manager", "staff", "owner", "agent", "internal"}
_SENTIMENTS = {"negative", "neutral", "positive", "mixed", "neg", "neu", "pos"}
# Two Chinese or Japanese characters, or a word that is not an id, a date, an address or a link.
_WORD = re.compile(r"[\u2e80-\u9fff]{2}|(?<!\S)(?![AP]M\b|UTC\b)[^\s\d@/]+(?!\S)")
_JSON_CONTAINER = re.compile(r'\[(?:[\[{"]|\]$)|\{["}]')
_MAX_LISTED, _SAMPLE_CELLS, _SAMPLE_CHARACTERS = 30, 500, 40


@dataclass(frozen=True)
class _Column:
    at: int
    name: str
    rows: Sequence[Row]

    @cached_property
    def words(self) -> list[str]:
        return name_words(self.name)

    @cached_property
    def cells(self) -> list[str]:
        return [cell for row in self.rows if (cell := row.cells[self.at].strip())]

    @cached_property
    def classes(self) -> set[str]:
        """Every row counts, since a sheet sorted by label shows only one class at its top."""
        return {cell.casefold() for cell in self.cells}

    @cached_property
    def word_counts(self) -> list[int]:
        sample = self.cells[:: len(self.cells) // _SAMPLE_CELLS + 1]
        return [len(_WORD.findall(cell[:200])) for cell in sample]

    def has_words(self, least: int = 1) -> bool:
        return 4 * sum(count >= least for count in self.word_counts) > len(self.word_counts)

    def has_sentences(self) -> bool:
        return self.has_words(4)

    def has_recurring_values(self) -> bool:
        return len(self.classes) <= min(max(len(self.cells) / 2, 2), MAX_LABELS)

    def has_sentiments(self) -> bool:
        return bool(self.classes) and self.classes <= _SENTIMENTS

    def has_json(self) -> bool:
        return bool(self.cells) and all(map(_JSON_CONTAINER.match, self.cells))

    def is_named(self, words: set[str]) -> bool:
        return not words.isdisjoint(self.words)


def name_words(name: str) -> list[str]:
    """The words of a name such as reviewText or Your_comments, in the singular."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word if word.endswith("ss") else word.removesuffix("s") for word in words]


def find_text_column(table: Table, rows: Sequence[Row], name: str | None) -> int:
    return _find_text(table, rows, name, None)


def find_columns(
    table: Table, rows: Sequence[Row], text_column: str | None, label_column: str | None
) -> tuple[int, int]:
    """The positions of the texts and the labels. One message asks for both, if both are unclear."""
    text_at = None if text_column is None else _named(table, rows, text_column)
    try:
        label_at = _find_label(table, rows, label_column, text_at)
    except DataError as no_label:
        try:
            _find_text(table, rows, text_column, None)
        except DataError as no_text:
            raise DataError(f"{no_text}. Also, {no_label}") from None
        raise
    text_at = _find_text(table, rows, text_column, label_at)
    if text_at == label_at:
        raise DataError(f"{table.source}: the texts and the labels cannot be one column")
    return text_at, label_at


def result_columns(table: Table) -> set[int]:
    """The columns that an earlier `predict --out` added. They come after the user's own."""
    names = [name.replace(RESULT_PREFIX, "") for name in table.columns]
    times_scored = names.count("uncertain") or min(names.count("confidence"), 1)
    found = {at for at, name in enumerate(table.columns) if name.startswith(RESULT_PREFIX)}
    for result in (*RESULT_COLUMNS, PARTS_COLUMN):
        found.update([at for at, name in enumerate(names) if name == result][::-1][:times_scored])
    return found


def _find_text(table: Table, rows: Sequence[Row], name: str | None, label_at: int | None) -> int:
    if name is not None:
        return _named(table, rows, name)
    columns = _user_columns(table, rows, label_at)
    exact = [c for c in columns if fold_name(c.name) == "text"]
    possible = [c for c in columns if c.has_words() or (c.is_named(_TEXT_WORDS) and not c.cells)]
    likely = [c for c in possible if c.has_sentences() or c.is_named(_TEXT_WORDS) or "?" in c.name]
    only_one = exact or (columns if len(columns) == 1 else []) or likely or possible
    if len(only_one) == 1 and not only_one[0].has_json():
        [column] = only_one
        if exact or len(columns) == 1 or _is_plainly_text(column, possible):
            return column.at
    hint = ""
    if any(c.has_json() for c in columns):
        hint = "; to read the rows of an array inside a .json file, name it with --sheet"
    raise _question(table, "text", possible or columns, hint)


def _is_plainly_text(column: _Column, possible: list[_Column]) -> bool:
    if column.is_named(_OTHER_WORDS):
        return False
    others = [c for c in possible if c is not column]
    rivals = [c for c in others if not (c.has_recurring_values() or c.is_named(_OTHER_WORDS))]
    is_varied = 2 * len(column.classes) > len(column.rows)  # not a stock phrase or a rare remark
    if column.is_named(_TEXT_WORDS) and {*column.words} <= _TEXT_WORDS | _AUTHOR_WORDS:
        return 2 * len(column.cells) > len(column.rows) or not rivals
    return not others or (column.has_sentences() and is_varied and not rivals)


def _find_label(table: Table, rows: Sequence[Row], name: str | None, text_at: int | None) -> int:
    if name is not None:
        if (at := _named(table, rows, name)) in result_columns(table):
            log.warning(
                "%s: %r holds a model's answers, unless you corrected them", table.source, name
            )
        return at
    columns = _user_columns(table, rows, text_at)
    if len(exact := [c for c in columns if fold_name(c.name) == "label"]) == 1:
        return exact[0].at
    likely = [c for c in columns if (c.is_named(LABEL_COLUMNS) and c.cells) or c.has_sentiments()]
    possible = [c for c in columns if c in likely or _has_classes(c)]
    is_scored = "sentiment" in {table.columns[at] for at in result_columns(table)}
    if len(likely) == 1 and _is_plainly_label(likely[0]):
        return likely[0].at
    if len(possible) == 1 and not is_scored:
        return possible[0].at
    hint = "; 'sentiment' holds a model's answers, not the true labels" if is_scored else ""
    if possible:
        raise _question(table, "label", possible, hint)
    raise DataError(
        f"{table.source} has no labels, or they are not classes{hint}. Add a column named 'label' "
        f"with 2 to {MAX_LABELS} values that recur, or choose with --label-column: "
        + _listed(table, columns)
    )


def _has_classes(column: _Column) -> bool:
    is_text = column.is_named(_TEXT_WORDS) or column.has_sentences()
    return len(column.classes) > 1 and column.has_recurring_values() and not is_text


def _is_plainly_label(column: _Column) -> bool:
    """A star rating is a label, but a product category or a rating date is not."""
    *before, last = column.words or [""]
    is_usual = last in LABEL_COLUMNS and not (before and last in ("category", "class"))
    return is_usual or column.has_sentiments()


def _user_columns(table: Table, rows: Sequence[Row], taken: int | None) -> list[_Column]:
    left_out = {taken, *result_columns(table)}
    return [_Column(at, name, rows) for at, name in enumerate(table.columns) if at not in left_out]


def _named(table: Table, rows: Sequence[Row], name: str) -> int:
    """By its name, or else by its number."""
    columns = [_Column(at, column, rows) for at, column in enumerate(table.columns)]
    found = [c for c in columns if fold_name(c.name) == fold_name(name)]
    found = found or [c for c in columns if str(c.at + 1) == name.strip()]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise DataError(
            f"{table.source} has {count} column {name!r}; give the number or the name of one of "
            f"these: {_listed(table, found or columns)}"
        )
    return found[0].at


def _question(table: Table, role: str, candidates: list[_Column], hint: str) -> DataError:
    return DataError(
        f"{table.source}: cannot tell which column holds the {role}; give its number or its name "
        f"with --{role}-column: {_listed(table, candidates)}{hint}"
    )


def _listed(table: Table, columns: list[_Column]) -> str:
    def describe(column: _Column) -> str:
        # A name comes before a number, so a number that is another column's name is no use.
        number = str(column.at + 1)
        number = "" if number in table.columns and number != column.name else f"[{number}] "
        cell = column.cells[0] if column.cells else ""
        cell = cell[:_SAMPLE_CHARACTERS] + "..." * (len(cell) > _SAMPLE_CHARACTERS)
        return f"{number}{column.name!r} ({f'such as {cell!r}' if cell else 'empty'})"

    more = [f"and {len(columns) - _MAX_LISTED:,} more"] * (len(columns) > _MAX_LISTED)
    return ", ".join([*map(describe, columns[:_MAX_LISTED]), *more])
