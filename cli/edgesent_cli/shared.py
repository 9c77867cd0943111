"""Steps that several commands take."""

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from edgesent.errors import EdgesentError
from edgesent.examples import ReadOptions
from edgesent_cli.console import native_chatter_muted, printable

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


def describe_result(body: Mapping[str, Any]) -> str:
    if "error" in body:
        return printable(f"error: {body['error']['message']}")
    doubt = " uncertain" if body["uncertain"] else ""
    return printable(f"{body['label']} {body['confidence']:.2f}{doubt}")
