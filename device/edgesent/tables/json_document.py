"""Finding the rows in one JSON document, as web services and pandas write it."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, TextIO

import ijson

from edgesent.errors import DataError
from edgesent.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_JSON_DEPTH, MAX_JSON_VALUES
from edgesent.tables import NOT_FINITE, TEXT_COLUMNS, fold_name, name_words, to_json
from edgesent.tables.checks import cell_too_long, too_deep

log = logging.getLogger(__name__)

_CHUNK_CHARACTERS = 1 << 16
_PANDAS_SCHEMA = "schema.fields.item"
# ijson's C parser crashes on an integer that is too long for Python (4,300 digits).
_MAX_DIGITS = 2_000
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_NOT_FINITE = re.compile("|".join(NOT_FINITE))

Records = Callable[[], Iterable[dict[str, Any]]]
Grid = list[list[Any]]


def find_rows(source: str, text: TextIO, array_name: str | None) -> Records | Grid:
    """An array of objects is streamed. Any other shape is loaded whole."""
    arrays, text_keys = _outline(source, text)
    prefix = _choose_array(source, arrays, text_keys, array_name)
    if prefix is None:
        document = next(ijson.items(_Utf8Reader(source, text), ""))
        return _rows_in(source, document, "text")

    def records() -> Iterator[dict[str, Any]]:
        for number, item in enumerate(ijson.items(_Utf8Reader(source, text), prefix), start=1):
            if not isinstance(item, dict):
                raise DataError(f"{source}: item {number} is not an object, as the others are")
            yield item

    return records


class _Utf8Reader:
    """The document from its start, in the form that ijson reads."""

    def __init__(self, source: str, text: TextIO) -> None:
        text.seek(0)
        self.source, self.text = source, text
        self.unparsed = 0  # a caller that sets this to 0 at each value limits a value's size
        self.limit = float("inf")
        self.in_string = False

    def read(self, size: int) -> bytes:
        if self.unparsed > self.limit:
            raise cell_too_long(self.source)
        chunk = self._as_strict_json(self.text.read(size and _CHUNK_CHARACTERS)).encode()
        if b"0" * _MAX_DIGITS in chunk.translate(_DIGITS_AS_ZEROS):
            raise DataError(f"{self.source} has a number of {_MAX_DIGITS:,} digits or more")
        return chunk

    def _as_strict_json(self, chunk: str) -> str:
        """Replaces NaN and Infinity outside strings, since ijson has no option to accept them."""
        self.unparsed += len(chunk)
        for _ in "-Infinity":  # a chunk must not end inside such a word
            if chunk.endswith(tuple("-InfityNa")):
                chunk += self.text.read(1)
        if (len(chunk) - len(chunk.rstrip("\\"))) % 2:  # or inside an escape
            chunk += self.text.read(1)
        # With these escapes respelled, each quote starts or ends a string.
        pieces = chunk.replace("\\\\", "\\u005c").replace('\\"', "\\u0022").split('"')
        if "NaN" in chunk or "Infinity" in chunk:
            for at in range(self.in_string, len(pieces), 2):
                pieces[at] = _NOT_FINITE.sub(lambda word: to_json(NOT_FINITE[word[0]]), pieces[at])
        self.in_string ^= len(pieces) % 2 == 0
        return '"'.join(pieces)


def _events(source: str, text: TextIO) -> Iterator[tuple[str, Any]]:
    reader = _Utf8Reader(source, text)
    reader.limit = MAX_CELL_CHARACTERS + _CHUNK_CHARACTERS
    try:
        # Not `ijson.parse`, whose memory grows with the square of the depth before we can check it.
        for event in ijson.basic_parse(reader):
            reader.unparsed = 0
            yield event
    except (ijson.JSONError, ArithmeticError) as error:
        reason = " ".join(str(error).partition("(right here)")[0].split())
        raise DataError(f"{source} is not valid JSON ({reason})") from None


def _outline(source: str, text: TextIO) -> tuple[dict[str, bool], set[str]]:
    """Checks the limits, and finds what could hold the rows.

    That is the ijson prefix of each array of objects, with whether it is outermost, and the
    document's own keys that hold a text or a list of texts.
    """
    arrays: dict[str, bool] = {}
    path: list[str | None] = []  # the key in each open object, and None for each open array
    text_keys: set[str] = set()
    values = 0
    for event, value in _events(source, text):
        if event == "map_key":
            path[-1] = value
            continue
        if event in ("end_map", "end_array"):
            path.pop()
            continue
        if event == "start_map" and path[-1:] == [None] and len(arrays) < MAX_COLUMNS:
            is_outermost = path.count(None) == 1
            arrays[".".join("item" if key is None else key for key in path)] = is_outermost
            values = 0 if is_outermost else values
        if event in ("start_map", "start_array"):
            path.append("" if event == "start_map" else None)
            if len(path) > MAX_JSON_DEPTH:
                raise too_deep(source)
        if event == "string" and path[1:] in ([], [None]) and path and path[0]:
            text_keys.add(path[0])
        if (values := values + 1) > MAX_JSON_VALUES:
            raise DataError(
                f"{source} has over {MAX_JSON_VALUES:,} values that must be read together; save "
                "it as an array of objects, or as JSON Lines, with one object for each row"
            )
    arrays.pop(_PANDAS_SCHEMA, None)
    return arrays, set(filter(_is_text_key, text_keys - {"message"}))  # that one is a status


def _is_text_key(key: str) -> bool:
    return TEXT_COLUMNS.issuperset(name_words(key) or [""])


def _choose_array(
    source: str, arrays: dict[str, bool], text_keys: set[str], name: str | None
) -> str | None:
    names = {p: ".".join(key for key in p.split(".") if key != "item") for p in arrays}
    if name is None:
        found = [prefix for prefix, is_outermost in arrays.items() if is_outermost]
        if not found or "text" in text_keys:
            return None
        if text_keys and not _is_text_key(names[found[0]]):
            raise DataError(
                f"{source}: cannot tell whether the texts are in {min(text_keys)!r} or in an array "
                f"beside it; add --sheet {names[found[0]]!r}, or save it as an array of objects"
            )
    else:
        found = [prefix for prefix in arrays if fold_name(names[prefix]) == fold_name(name)]
    if len(found) != 1:
        listed = ", ".join(map(repr, [*filter(None, names.values())][:20])) or "none with a name"
        raise DataError(f"{source}: choose an array of objects with --sheet; it has {listed}")
    if names[found[0]]:
        log.info("%s: the rows are in %r; the rest is not read", source, names[found[0]])
    return found[0]


def _rows_in(source: str, value: Any, name: str) -> Records | Grid:
    """The shapes of pandas's `to_json` and `to_dict`, plain lists, and a wrapper around those."""
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return value
        return lambda: ({name: item} for item in value)
    if not isinstance(value, dict):
        raise DataError(f"{source} has no rows; it holds a single value")
    containers = {key: item for key, item in value.items() if isinstance(item, dict | list)}
    if isinstance(value.get("text"), str) or not containers:
        if all(map(str.isdecimal, value)):  # a Series
            return lambda: _with_index(value, ({name: item} for item in value.values()))
        return lambda: [value]
    if all(isinstance(value.get(key), list) for key in ("columns", "data")):  # orient="split"
        names, data = list(map(str, value["columns"])), value["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in data):
            index = value["index"] if isinstance(value.get("index"), list) else []
            return lambda: _with_index(index, (dict(zip(names, r, strict=True)) for r in data))
    elif len(containers) == 1 and _is_wrapped(*containers.values()):
        [(key, item)] = containers.items()
        return _rows_in(source, item, key)
    elif all(isinstance(item, list) for item in value.values()):
        if len(set(map(len, value.values()))) == 1:
            columns = value.values()
            return lambda: (dict(zip(value, r, strict=True)) for r in zip(*columns, strict=True))
    elif all(isinstance(item, dict) for item in value.values()):
        inner = dict.fromkeys(key for item in value.values() for key in item)
        by_inner, by_outer = _row_id_score(inner), _row_id_score(value)
        if by_inner > by_outer:  # orient="columns"
            return lambda: _with_index(inner, ({c: value[c].get(r) for c in value} for r in inner))
        if by_outer > by_inner:  # orient="index"
            return lambda: _with_index(value, value.values())
    raise DataError(
        f"{source}: cannot tell which values are the rows; save it as an array of objects, "
        'such as [{"text": "..."}]'
    )


def _with_index(
    index: Collection[Any], records: Iterable[dict[str, Any]]
) -> Iterable[dict[str, Any]]:
    """An index of pandas's becomes a column, unless it only counts the rows from 0."""
    if all(str(key) == str(at) for at, key in enumerate(index)):
        return records
    keys = iter(index)
    return ({"index": next(keys, None)} | record for record in records)


def _is_wrapped(item: dict[str, Any] | list[Any]) -> bool:
    return isinstance(item, list) or all(isinstance(v, dict | list) for v in item.values())


def _row_id_score(keys: Collection[str]) -> int:
    """How much these keys look like the ids of rows, and not like the names of columns."""
    if all(map(str.isdecimal, keys)):
        return 3
    if any(map(_is_text_key, keys)):
        return -1
    return int(2 * sum(any(map(str.isdecimal, key)) for key in keys) > len(keys))
