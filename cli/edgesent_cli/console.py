"""What the terminal shows: results on standard output, everything else on standard error."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import orjson

_PACKAGES = ("edgesent", "edgesent_train", "edgesent_convert", "edgesent_bench", "edgesent_cli")


def show_log(level: int) -> None:
    """Show our own log, and not that of the libraries."""
    for package in _PACKAGES:
        logger = logging.getLogger(package)
        logger.handlers = [logging.StreamHandler()]
        logger.propagate = False
        logger.setLevel(level)


@contextmanager
def native_chatter_muted() -> Iterator[None]:
    """LiteRT and TensorFlow greet standard error from C++, and no setting stops them."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def print_table(rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    """The first columns are set to the left, and the figures after them to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = "<" * text_columns + ">" * (len(widths) - text_columns)
    for row in cells:
        print(*map("{:{}{}}".format, row, sides, widths), sep="  ")


def printable(text: str) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " for c in text)
