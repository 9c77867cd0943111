"""Scoring a table's rows as they are read, and adding the results to it as columns."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from edgesent.errors import DataError, RequestError
from edgesent.model import TEXTS_AT_ONCE, Model
from edgesent.parallel import parallel_map
from edgesent.prediction import Part, Prediction, Result
from edgesent.tables import PARTS_COLUMN, RESULT_COLUMNS, RESULT_PREFIX, Row, Table, fold_name
from edgesent.tables.columns import find_text_column

_SAMPLE_ROWS = 2000  # by which the text column is chosen
_DECIMALS = 4
_CHUNK_CHARACTERS, _CHUNKS_WITHOUT_WORKERS = 500_000, 6

_Scored = tuple[list[Result], list[list[Part] | None]]


class ScoredRow(NamedTuple):
    row: Row
    text: str
    result: Result
    parts: list[Part] | None


def score_table(
    model: Model, table: Table, text_column: str | None, with_parts: bool, jobs: int = 1
) -> tuple[str, Iterator[ScoredRow]]:
    """The name of the column that holds the texts, and each row with its result.

    With several `jobs`, a long table is scored by that many processes.
    """
    sample = list(islice(table.rows, _SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{table.source} has no rows to score")
    at = find_text_column(table, sample, text_column)
    score = partial(_score_texts, model, with_parts)
    waiting: deque[list[Row]] = deque()

    def texts_by_chunk() -> Iterator[list[str]]:
        for rows in _chunks(chain(sample, table.rows)):
            waiting.append(rows)
            yield [row.cells[at] for row in rows]

    def scored() -> Iterator[ScoredRow]:
        for results, parts in _map(score, texts_by_chunk(), jobs):
            for row, result, found in zip(waiting.popleft(), results, parts, strict=True):
                yield ScoredRow(row, row.cells[at], result, found)

    return table.columns[at], scored()


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.cells) + sum(map(len, row.cells))
        if len(chunk) == TEXTS_AT_ONCE or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _map(
    score: Callable[[list[str]], _Scored], chunks: Iterator[list[str]], jobs: int
) -> Iterator[_Scored]:
    """Workers take most of a second to start, so a short table does without them."""
    yield from map(score, islice(chunks, _CHUNKS_WITHOUT_WORKERS if jobs > 1 else None))
    if following := next(chunks, None):
        yield from parallel_map(score, chain([following], chunks), jobs)


def _score_texts(model: Model, with_parts: bool, texts: list[str]) -> _Scored:
    results = list(model.predict_each(texts))
    return results, [
        model.parts(text, result) if with_parts and isinstance(result, Prediction) else None
        for text, result in zip(texts, results, strict=True)
    ]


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
        confidence, uncertain = round(result.confidence, _DECIMALS), result.uncertain
        values = [result.label, confidence, uncertain, None, result.language]
        cells = [result.label, str(confidence), str(uncertain).lower(), "", result.language or ""]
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
