"""Steps that several commands take."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from edgesent.files import check_output_file
from edgesent.mqtt.wire import result_body
from edgesent.tables import ReadOptions
from edgesent_cli.console import mute_native_stderr, print_json, printable

if TYPE_CHECKING:
    from edgesent.classifier import Classifier
    from edgesent.prediction import Part, Result


def load_classifier(models: str | Sequence[str] | None) -> "Classifier":
    from edgesent.classifier import Classifier

    with mute_native_stderr():
        return Classifier.load(models or ())


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        arguments.text_column,
        arguments.label_column,
        arguments.encoding,
        arguments.sheet,
        arguments.delimiter,
        arguments.header,
    )


def check_out(arguments: Namespace) -> None:
    check_output_file(arguments.out, arguments.force)


def print_result(
    result: "Result", as_json: bool, parts: "Sequence[Part] | None" = None, text: str | None = None
) -> None:
    body = result_body(result, parts)
    if as_json:
        print_json(body)
    else:
        print(describe_result(body, text))


def describe_result(body: Mapping[str, Any], text: str | None = None) -> str:
    """One line. A part shows its words if the text is given, and otherwise its offsets."""
    if "error" in body:
        return printable(f"error: {body['error']['message']}")
    line = f"{body['label']} {body['confidence']:.2f}{' uncertain' * body['uncertain']}"
    for part in body.get("parts", ()):
        start, end = part["start"], part["end"]
        words = f"[{start}:{end}]" if text is None else f'"{text[start:end]}"'
        line += f" | {part['label']} {part['confidence']:.2f} {words}"
    return printable(line)
