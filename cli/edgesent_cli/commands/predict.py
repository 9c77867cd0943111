import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import cast

from edgesent.errors import DataError, RequestError
from edgesent.limits import MAX_REQUEST_BYTES
from edgesent.mqtt.wire import result_body
from edgesent_cli.shared import checked_texts, load_classifier, print_result


def run(arguments: Namespace) -> None:
    """One line out for each text in, so that a bad one shifts nothing."""
    classifier = load_classifier(arguments.model)
    done = failed = 0
    first_failure = None
    for texts in [checked_texts(arguments.texts)] if arguments.texts else _waiting_lines():
        for result in classifier.predict_each(texts):
            done += 1
            if isinstance(result, RequestError):
                if len(arguments.texts) == 1 and not arguments.json:
                    raise result
                failed += 1
                first_failure = first_failure or f"number {done:,}: {result}"
            print_result(result_body(result), arguments.json)
        sys.stdout.flush()
    if failed:
        raise DataError(f"{failed:,} of {done:,} texts got no label; the first is {first_failure}")


def _waiting_lines() -> Iterator[list[str]]:
    """The lines that have arrived: a file goes in large batches, a typed line goes at once."""
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    number, rest = 0, b""
    while block := stdin.read1(1 << 18) or (rest and b"\n"):
        *lines, rest = (rest + block).split(b"\n")
        texts = []
        for line in lines:
            try:
                texts.append(line.removesuffix(b"\r").decode())
            except UnicodeDecodeError:
                yield texts
                raise DataError(f"line {number + len(texts) + 1:,} is not UTF-8") from None
        yield texts
        number += len(texts)
        if len(rest) > MAX_REQUEST_BYTES:
            raise DataError(f"line {number + 1:,} has over {MAX_REQUEST_BYTES:,} bytes")
