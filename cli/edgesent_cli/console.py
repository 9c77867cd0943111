"""What the terminal shows: results on standard output, everything else on standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from functools import cache
from pathlib import Path
from typing import TextIO, TypeVar

import orjson

_PACKAGE_SUFFIXES = (
    "",
    "_bench",
    "_cli",
    "_console",
    "_ensemble",
    "_flash",
    "_train",
    "_workflows",
)
_LOG_HANDLER = logging.StreamHandler()

Item = TypeVar("Item")


def show_log(level: int) -> None:
    """Show our own log, and not that of the libraries."""
    _LOG_HANDLER.stream = sys.stderr
    for suffix in _PACKAGE_SUFFIXES:
        logger = logging.getLogger(f"edgesent{suffix}")
        logger.handlers = [_LOG_HANDLER]
        logger.propagate = False
        logger.setLevel(level)


@cache
def _stderr_copy() -> TextIO:
    """It is never closed, since a library that is imported while it is `sys.stderr` may keep it."""
    return os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")


@contextmanager
def mute_native_stderr() -> Iterator[None]:
    """Hides what C++ code writes to standard error. No setting silences LiteRT and TensorFlow."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    copy = _stderr_copy()
    if sys.stderr is copy:  # an outer block is already doing this
        yield
        return
    os.dup2(2, copy.fileno(), inheritable=False)
    stream, _LOG_HANDLER.stream = _LOG_HANDLER.stream, copy
    try:
        with Path(os.devnull).open("wb") as nowhere, redirect_stderr(copy):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(copy.fileno(), 2)
        _LOG_HANDLER.stream = stream


def with_progress(rows: Iterable[Item]) -> Iterator[Item]:
    """A terminal gets one line that counts up, and a log a new line now and then."""
    pause, end = (0.2, "\r") if sys.stderr.isatty() else (5.0, "\n")
    started = shown = time.monotonic()
    for done, row in enumerate(rows, start=1):
        yield row
        if done % 64 == 0 and (now := time.monotonic()) > shown + pause:
            shown, rate = now, done / (now - started)
            print(f"{done:,} rows, {rate:,.0f} a second ", end=end, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def print_table(rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    """The first columns are aligned left, and the figures after them right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = "<" * text_columns + ">" * (len(widths) - text_columns)
    for row in cells:
        print(*map("{:{}{}}".format, row, sides, widths), sep="  ")


def printable(text: str) -> str:
    """Text on one line, with no control characters for a terminal to act on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " for c in text)
