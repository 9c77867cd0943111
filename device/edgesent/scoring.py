"""Scoring a table's rows as they are read, and adding the results to it as columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, tee

from edgesent.agent.scorer import Result, Scorer
from edgesent.errors import DataError, RequestError
from edgesent.tables import Row, Table, plain
from edgesent.tables.columns import find_text_column

RESULT_COLUMNS = {"sentiment": str, "confidence": float, "uncertain": bool, "error": str}

_ROWS_TO_CHOOSE_BY = 2000
_DECIMALS = 4


def score_table(
    scorer: Scorer, table: Table, text_column: str | None
) -> tuple[str, Iterator[tuple[Row, Result]]]:
    """The name of the column that holds the texts, and each row with its result."""
    sample = list(islice(table.rows, _ROWS_TO_CHOOSE_BY))
    if not sample:
        raise DataError(f"{table.source} has no rows to score")
    at = find_text_column(table, sample, text_column)
    rows, ahead = tee(chain(sample, table.rows))
    results = scorer.predict_each(row.cells[at] for row in ahead)
    return table.columns[at], zip(rows, results, strict=True)


def with_results(table: Table, scored: Iterable[tuple[Row, Result]]) -> Table:
    taken, names = set(map(plain, table.columns)), []
    for name in RESULT_COLUMNS:
        while name in taken:
            name = f"edgesent_{name}"
        names.append(name)
    rows = (_extended(row, result) for row, result in scored)
    return replace(table, columns=table.columns + names, rows=rows)


def _extended(row: Row, result: Result) -> Row:
    line, cells, values = row
    values = values or cells
    if isinstance(result, RequestError):
        why = result.message
        return Row(line, [*cells, "", "", "", why], [*values, None, None, None, why])
    label, confidence, doubt = result.label, round(result.confidence, _DECIMALS), result.uncertain
    texts = label, str(confidence), "true" if doubt else "false", ""
    return Row(line, [*cells, *texts], [*values, label, confidence, doubt, None])
