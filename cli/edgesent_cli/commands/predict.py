import codecs
import io
import logging
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

from edgesent.errors import DataError, EdgesentError, RequestError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.model import Model
from edgesent.prediction import Result
from edgesent_cli.shared import load_classifier, print_result

log = logging.getLogger(__name__)

_READ_BYTES = 1 << 18
# How Python marks the bytes that it could not decode.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def run(arguments: Namespace) -> None:
    answer(arguments, load_classifier)


def answer(arguments: Namespace, load: Callable[[Sequence[str]], Model]) -> None:
    if arguments.file and arguments.texts:
        raise EdgesentError("give texts or --file, not both")
    if arguments.out and not arguments.file:
        raise EdgesentError("--out needs --file, the file to score")
    model = load(arguments.model).for_language(arguments.language)
    if arguments.file:
        from edgesent_cli.file_scoring import score_file

        score_file(arguments, model)
    else:
        _answer_texts(arguments, model)


def _answer_texts(arguments: Namespace, model: Model) -> None:
    """One line out for each text in, so that a bad one shifts nothing."""
    batches: Iterable[list[str]] = [arguments.texts] if arguments.texts else _waiting_lines()
    done = failed = foreign = 0
    first_failure = None
    for texts in batches:
        for text, result in zip(texts, _results(model, texts), strict=True):
            done += 1
            parts = None
            if isinstance(result, RequestError):
                if len(arguments.texts) == 1 and not arguments.json:
                    raise result
                failed += 1
                first_failure = first_failure or f"number {done:,}: {result}"
            else:
                foreign += result.language is None
                parts = model.parts(text, result) if arguments.parts else None
            print_result(result, arguments.json, parts, text)
        sys.stdout.flush()
    if foreign and sys.stderr.isatty():
        log.info("no loaded model has the language of %d of the %d texts", foreign, done)
    if failed:
        raise DataError(f"{failed:,} of {done:,} texts got no label; the first is {first_failure}")


def _results(model: Model, texts: list[str]) -> Iterator[Result]:
    for text, result in zip(texts, model.predict_each(texts), strict=True):
        if len(text) > MAX_REQUEST_BYTES:
            yield RequestError("too_large", f"text has over {MAX_REQUEST_BYTES:,} characters")
        elif not text.isascii() and _NOT_UTF8.search(text):
            yield RequestError("bad_request", "text is not UTF-8")
        else:
            yield result


def _waiting_lines() -> Iterator[list[str]]:
    """The lines that have arrived: a file goes in large batches, and a typed line at once."""
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    unfinished = ""
    while block := stdin.read1(_READ_BYTES):
        *lines, unfinished = (unfinished + decoder.decode(block)).split("\n")
        unfinished = unfinished[: MAX_REQUEST_BYTES + 1]
        yield lines
    if last := unfinished + decoder.decode(b"", final=True):
        yield last.removesuffix("\n").split("\n")
