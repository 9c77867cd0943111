"""Which column of a table holds the texts, and which the labels."""

import re
from collections.abc import Callable, Sequence

from edgesent.errors import DataError
from edgesent.labels import SENTIMENTS
from edgesent.limits import MAX_LABELS
from edgesent.tables import LABEL_COLUMNS, TEXT_COLUMNS, Row, Table, filled, plain


def find_columns(
    table: Table, rows: Sequence[Row], text_column: str | None, label_column: str | None
) -> tuple[int, int]:
    """By the user's word, or else by name and contents. It does not guess between two."""
    label_at = _asked(table, label_column)
    text_at = find_text_column(table, rows, text_column, label_at)
    if label_at is None:
        label_at = _choose(table, rows, "label", LABEL_COLUMNS, _like_classes, text_at)
    if text_at == label_at:
        raise DataError(f"{table.source}: the texts and the labels cannot be one column")
    return text_at, label_at


def find_text_column(
    table: Table, rows: Sequence[Row], name: str | None, label_at: int | None = None
) -> int:
    text_at = _asked(table, name)
    if text_at is None and len(table.columns) == 1:
        return 0
    if text_at is None:
        return _choose(table, rows, "text", TEXT_COLUMNS, _like_prose, label_at)
    return text_at


def _asked(table: Table, name: str | None) -> int | None:
    if name is None:
        return None
    found = [at for at, column in enumerate(table.columns) if plain(column) == plain(name)]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise DataError(f"{table.source} has {count} column {name!r}; it has {_listed(table)}")
    return found[0]


def _choose(
    table: Table,
    rows: Sequence[Row],
    role: str,
    usual_names: Sequence[str],
    fits: Callable[[list[str]], bool],
    taken: int | None,
) -> int:
    names = {at: plain(name) for at, name in enumerate(table.columns) if at != taken}
    found = [at for at, name in names.items() if name == role]
    if not found:
        named = [
            at
            for at, name in names.items()
            if {*re.split(r"[\W_]", name)} & {*usual_names, *(f"{usual}s" for usual in usual_names)}
        ]
        # Every row counts: a sheet sorted by label shows only one class at its top.
        fitting = [at for at in names if fits([row.cells[at].strip() for row in rows])]
        found = [at for at in named if at in fitting] or named + fitting
        if len(found) == 1 and not _is_plain_name(names[found[0]], usual_names):
            found = list({*found, *fitting})
    if not found and role == "label":
        raise DataError(
            f"{table.source} has no labels, or they are not classes: beside the texts, no column "
            f"takes 2 to {MAX_LABELS} values that recur (the columns are {_listed(table)}); add "
            "one, group scores into a few classes, or name it with --label-column"
        )
    if len(found) != 1:
        raise DataError(
            f"{table.source}: cannot tell which column holds the {role}; name it with "
            f"--{role}-column (the columns are {_listed(table)})"
        )
    return found[0]


def _is_plain_name(name: str, usual_names: Sequence[str]) -> bool:
    """A review's text is the review, and its title is not. A product's category is no label."""
    *before, last = re.findall(r"[^\W_]+", name) or [""]
    is_usual = last in usual_names or last.removesuffix("s") in usual_names
    return is_usual and not (before and last in ("category", "class"))


def _like_prose(values: list[str]) -> bool:
    wordy = {value for value in values if " " in value or not value.isascii()}
    return sum(any(map(str.isalpha, value)) for value in wordy) > min(filled(values) / 4, 100)


def _like_classes(values: list[str]) -> bool:
    kinds = {value.casefold() for value in values if value}
    fewest = 1 if kinds <= {*SENTIMENTS} else 2
    return fewest <= len(kinds) <= min(max(filled(values) / 2, 2), MAX_LABELS)


def _listed(table: Table) -> str:
    return ", ".join(repr(column[:40]) for column in table.columns)
