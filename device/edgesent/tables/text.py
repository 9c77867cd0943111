"""Bytes as text, for the formats that are text."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from edgesent.errors import DataError
from edgesent.limits import MAX_LINE_CHARACTERS

_ENCODING_BY_MARK = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's mark, with which it starts
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decoded(file: BinaryIO, encoding: str) -> TextIO:
    """A byte order mark states the encoding, and so it overrides the one that was named."""
    start = file.read(4)
    file.seek(0)
    stated = (name for mark, name in _ENCODING_BY_MARK.items() if start.startswith(mark))
    return io.TextIOWrapper(file, next(stated, encoding), newline="")


def encoded(file: BinaryIO) -> TextIO:
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")


def lines_of(path: Path, text: TextIO) -> Iterator[str]:
    """Every line from the start of the file."""
    text.seek(0)
    lines = iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), "")
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise DataError(f"{path}, line {number} has over {MAX_LINE_CHARACTERS:,} characters")
        if line := line.removeprefix("\ufeff") if number == 1 else line:
            yield line


def not_text(path: Path, encoding: str) -> DataError:
    return DataError(
        f"{path} is not {encoding} text; name its encoding with --encoding "
        "(cp1252, utf-16 or gb18030, for example)"
    )
