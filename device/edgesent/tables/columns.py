"""Finding the text column and the label column. If one is unclear, the user is asked."""

import logging
import re
from collections.abc import Sequence

from edgesent.errors import DataError
from edgesent.limits import MAX_LABELS
from edgesent.tables import (
    PARTS_COLUMN,
    RESULT_COLUMNS,
    RESULT_PREFIX,
    Column,
    Row,
    Table,
    fold_name,
)
from edgesent.tables.guessing import guess_label, guess_text

log = logging.getLogger(__name__)

_JSON_CONTAINER = re.compile(r'(\[?\{|\[)".*[]}]$|\[\]$')
_MAX_LISTED, _SAMPLE_CHARACTERS = 30, 40


def find_text_column(table: Table, rows: Sequence[Row], name: str | None) -> int:
    return _find_text(table, _columns_of(table, rows), name, None)


def find_columns(
    table: Table, rows: Sequence[Row], text_column: str | None, label_column: str | None
) -> tuple[int, int]:
    """The positions of the texts and the labels. One message asks for both, if both are unclear."""
    columns = _columns_of(table, rows)
    text_at = None if text_column is None else _named(table, columns, text_column)
    try:
        label_at = _find_label(table, columns, label_column, text_at)
    except DataError as no_label:
        try:
            _find_text(table, columns, text_column, None)
        except DataError as no_text:
            raise DataError(f"{no_text}. Also, {no_label}") from None
        raise
    text_at = _find_text(table, columns, text_column, label_at)
    if text_at == label_at:
        raise DataError(f"{table.source}: the texts and the labels cannot be one column")
    return text_at, label_at


def _columns_of(table: Table, rows: Sequence[Row]) -> list[Column]:
    """Every row counts, since a sheet sorted by label shows only one class at its top."""
    return [
        Column(at, name, [cell for row in rows if (cell := row.cells[at].strip())])
        for at, name in enumerate(table.columns)
    ]


def _result_columns(table: Table) -> set[int]:
    """The columns that an earlier `predict --out` added. They come after the user's own."""
    names = [name.replace(RESULT_PREFIX, "") for name in table.columns]
    times_scored = names.count("uncertain") or min(names.count("confidence"), 1)
    found = {at for at, name in enumerate(table.columns) if name.startswith(RESULT_PREFIX)}
    for result in (*RESULT_COLUMNS, PARTS_COLUMN):
        found.update([at for at, name in enumerate(names) if name == result][::-1][:times_scored])
    return found


def _find_text(table: Table, columns: list[Column], name: str | None, label_at: int | None) -> int:
    if name is not None:
        return _named(table, columns, name)
    taken = {label_at, *_result_columns(table)}
    free = [column for column in columns if column.at not in taken]
    exact = [column for column in free if fold_name(column.name) == "text" or len(columns) == 1]
    candidates, choice = (exact, exact[0]) if len(exact) == 1 else guess_text(free)
    if choice and not _holds_json(choice):
        return choice.at
    hint = "; to read an array of objects inside a .json file, name it with --sheet"
    raise _question(table, "text", candidates, hint * any(map(_holds_json, candidates)))


def _holds_json(column: Column) -> bool:
    return bool(column.cells) and all(map(_JSON_CONTAINER.match, column.cells))


def _find_label(table: Table, columns: list[Column], name: str | None, text_at: int | None) -> int:
    results = _result_columns(table)
    if name is not None:
        if (at := _named(table, columns, name)) in results:
            log.warning("%r holds a model's answers, unless you have corrected them", name)
        return at
    free = [column for column in columns if column.at != text_at and column.at not in results]
    exact = [column for column in free if fold_name(column.name) == "label"]
    is_scored = "sentiment" in {table.columns[at] for at in results}
    candidates, choice = (exact, exact[0]) if len(exact) == 1 else guess_label(free, is_scored)
    if choice:
        return choice.at
    hint = "; 'sentiment' seems to hold a model's answers, not the true labels" * is_scored
    if candidates:
        raise _question(table, "label", candidates, hint)
    raise DataError(
        f"{table.source} has no labels, or they are not classes{hint}. Add a column named 'label' "
        f"with 2 to {MAX_LABELS} values that recur, or choose with --label-column: "
        + _listed(table, columns)
    )


def _named(table: Table, columns: list[Column], name: str) -> int:
    """By its name, or else by its number."""
    found = [column for column in columns if fold_name(column.name) == fold_name(name)]
    found = found or [column for column in columns if str(column.at + 1) == name.strip()]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise DataError(
            f"{table.source} has {count} column {name!r}; give the number or the name of one of "
            f"these: {_listed(table, found or columns)}"
        )
    return found[0].at


def _question(table: Table, role: str, candidates: list[Column], hint: str) -> DataError:
    return DataError(
        f"{table.source}: cannot tell which column holds the {role}; give its number or its name "
        f"with --{role}-column: {_listed(table, candidates)}{hint}"
    )


def _listed(table: Table, columns: list[Column]) -> str:
    def describe(column: Column) -> str:
        # A name comes before a number, so a number that is another column's name is no use.
        number = str(column.at + 1)
        number = "" if number in table.columns and number != column.name else f"[{number}] "
        cell = column.cells[0] if column.cells else ""
        cell = cell[:_SAMPLE_CHARACTERS] + "..." * (len(cell) > _SAMPLE_CHARACTERS)
        return f"{number}{column.name!r} ({f'such as {cell!r}' if cell else 'empty'})"

    more = [f"and {len(columns) - _MAX_LISTED:,} more"] * (len(columns) > _MAX_LISTED)
    return ", ".join([*map(describe, columns[:_MAX_LISTED]), *more])
