"""Steps that several commands take."""

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from edgesent.errors import EdgesentError
from edgesent.examples import ReadOptions
from edgesent_cli.console import native_chatter_muted, print_json, printable

if TYPE_CHECKING:
    from edgesent.classifier import Classifier


def load_classifier(model: str) -> "Classifier":
    from edgesent.classifier import Classifier

    with native_chatter_muted():
        return Classifier.load(model)


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(arguments.text_column, arguments.label_column, arguments.encoding)


def check_out(arguments: Namespace) -> None:
    if arguments.out.is_dir():
        raise EdgesentError(f"{arguments.out} is a folder; --out names a file")
    if arguments.out.exists() and not arguments.force:
        raise EdgesentError(f"{arguments.out} exists; choose another --out, or add --force")


def checked_texts(texts: list[str]) -> list[str]:
    """Python lets bytes that are not text through in arguments."""
    for number, text in enumerate(texts, start=1):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise EdgesentError(f"text {number} is not UTF-8") from None
    return texts


def print_result(body: Mapping[str, Any], as_json: bool) -> None:
    """One line for one text, from its form on the wire."""
    if as_json:
        print_json(body)
    else:
        print(describe_result(body))


def describe_result(body: Mapping[str, Any]) -> str:
    if "error" in body:
        return printable(f"error: {body['error']['message']}")
    doubt = " uncertain" if body["uncertain"] else ""
    return printable(f"{body['label']} {body['confidence']:.2f}{doubt}")
