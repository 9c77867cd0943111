import codecs
import io
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import cast

from edgesent.classifier import Classifier, Prediction
from edgesent.errors import DataError, RequestError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt.wire import result_body
from edgesent_cli.console import print_json
from edgesent_cli.shared import describe_result, load_classifier

_READ_BYTES = 1 << 18
# How Python marks the bytes that it could not decode.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def run(arguments: Namespace) -> None:
    """One line out for each text in, so that a bad one shifts nothing."""
    classifier = load_classifier(arguments.model)
    batches: Iterable[list[str]] = [arguments.texts] if arguments.texts else _waiting_lines()
    done = failed = 0
    first_failure = None
    for texts in batches:
        for result in _results(classifier, texts):
            done += 1
            if isinstance(result, RequestError):
                if len(arguments.texts) == 1 and not arguments.json:
                    raise result
                failed += 1
                first_failure = first_failure or f"number {done:,}: {result}"
            if arguments.json:
                print_json(result_body(result))
            else:
                print(describe_result(result_body(result)))
        sys.stdout.flush()
    if failed:
        raise DataError(f"{failed:,} of {done:,} texts got no label; the first is {first_failure}")


def _results(classifier: Classifier, texts: list[str]) -> Iterator[Prediction | RequestError]:
    for text, result in zip(texts, classifier.predict_each(texts), strict=True):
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
