"""Scoring a table's rows as they are read, and adding the results to it as columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from edgesent.errors import DataError, RequestError
from edgesent.model import Model
from edgesent.prediction import Part, Result
from edgesent.tables import PARTS_COLUMN, RESULT_COLUMNS, RESULT_PREFIX, Row, Table, fold_name
from edgesent.tables.columns import find_text_column

_SAMPLE_ROWS = 2000  # by which the text column is chosen
_DECIMALS = 4


class ScoredRow(NamedTuple):
    row: Row
    text: str
    result: Result
    parts: list[Part] | None


def score_table(
    model: Model, table: Table, text_column: str | None, with_parts: bool
) -> tuple[str, Iterator[ScoredRow]]:
    """The name of the column that holds the texts, and each row with its result."""
    sample = list(islice(table.rows, _SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{table.source} has no rows to score")
    at = find_text_column(table, sample, text_column)
    rows, ahead = tee(chain(sample, table.rows))

    def scored(row: Row, result: Result) -> ScoredRow:
        if with_parts and not isinstance(result, RequestError):
            return ScoredRow(row, row.cells[at], result, model.parts(row.cells[at], result))
        return ScoredRow(row, row.cells[at], result, None)

    return table.columns[at], map(scored, rows, model.predict_each(r.cells[at] for r in ahead))


def with_results(table: Table, scored: Iterable[ScoredRow], with_parts: bool) -> Table:
    # The JSON key "error" is taken if there is a column "error.code".
    taken = {fold_name(column).partition(".")[0] for column in table.columns}
    added: dict[str, type] = {}
    for name, kind in (RESULT_COLUMNS | ({PARTS_COLUMN: str} if with_parts else {})).items():
        while name in taken:
            name = RESULT_PREFIX + name
        added[name] = kind
    return replace(table, added=added, rows=(_extended(row, with_parts) for row in scored))


def _extended(scored: ScoredRow, with_parts: bool) -> Row:
    row, text, result, parts = scored
    if isinstance(result, RequestError):
        values: list[Any] = [None, None, None, result.message, None]
        cells = ["", "", "", result.message, ""]
    else:
        values = [result.label, round(result.confidence, _DECIMALS), result.uncertain, None]
        values.append(result.language)
        cells = [result.label, str(values[1]), "true" if result.uncertain else "false", ""]
        cells.append(result.language or "")
    if with_parts:
        values.append(parts and [_part_record(part, text) for part in parts])
        cells.append(" | ".join(f"{p.label}: {text[p.start : p.end]}" for p in parts or ()))
    return row._replace(cells=row.cells + cells, values=(row.values or row.cells) + values)


def _part_record(part: Part, text: str) -> dict[str, Any]:
    return {
        "start": part.start,
        "end": part.end,
        "label": part.label,
        "confidence": round(part.confidence, _DECIMALS),
        "text": text[part.start : part.end],
    }
