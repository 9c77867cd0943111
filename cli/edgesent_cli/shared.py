"""Steps that several commands take."""

import signal
from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from edgesent.errors import EdgesentError
from edgesent.mqtt.wire import result_body
from edgesent.tables import ReadOptions
from edgesent_cli.console import native_chatter_muted, print_json, printable

if TYPE_CHECKING:
    from edgesent.agent.scorer import Result
    from edgesent.classifier import Classifier


def load_classifier(model: str) -> "Classifier":
    from edgesent.classifier import Classifier

    with native_chatter_muted():
        return Classifier.load(model)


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
    if arguments.out.is_dir():
        raise EdgesentError(f"{arguments.out} is a folder; --out names a file")
    if arguments.out.exists() and not arguments.force:
        raise EdgesentError(f"{arguments.out} exists; choose another --out, or add --force")


def end_tidily_if_terminated() -> None:
    """Unwind as at Ctrl-C, which takes half-written files away."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result_body(result))
    else:
        print(describe_result(result_body(result)))


def describe_result(body: Mapping[str, Any]) -> str:
    if "error" in body:
        return printable(f"error: {body['error']['message']}")
    doubt = " uncertain" if body["uncertain"] else ""
    return printable(f"{body['label']} {body['confidence']:.2f}{doubt}")
