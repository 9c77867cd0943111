"""Arguments that several commands take."""

import argparse
import dataclasses
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from edgesent.config import MODELS_HELP, CallerConfig
from edgesent_train.settings import Settings

log = logging.getLogger(__name__)

AddCommand = Callable[[str, str], argparse.ArgumentParser]
"""Adds a command, given its name and summary."""

FILE_HELP = "a CSV, Excel, JSON or Parquet file"
DATA_HELP = f"{FILE_HELP}, a folder of splits or of classes, sst2, imdb, or a hub dataset"
MODEL_HELP = "a model file, or a shipped model's name or language (default: en)"


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", action="append", metavar="MODEL...", help=MODELS_HELP)


def one_model_each(argv: Sequence[str]) -> list[str]:
    """`--model A B` as `--model A --model B`.

    A text or a data file may follow, so a further model is known by its name or its suffix.
    """
    if _ends_with_the_only_text(argv):
        log.warning("took %r as the text; to load it as a model, write --model before it", argv[-1])
        return [*one_model_each(argv[:-1]), argv[-1]]
    spread: list[str] = []
    for argument in argv:
        if spread[-2:-1] == ["--model"] and "--" not in spread and _is_model(argument):
            spread.append("--model")
        spread.append(argument)
    return spread


def _ends_with_the_only_text(argv: Sequence[str]) -> bool:
    """In `predict --model M "$text"`, the text may happen to be a word such as "auto"."""
    if list(argv[-3:-2]) != ["--model"] or argv[0] != "predict" or "--file" in argv:
        return False
    return argv[1].startswith("-") and argv[-1].isalpha() and _is_model(argv[-1])


def _is_model(argument: str) -> bool:
    from edgesent.modelfile import is_shipped

    return argument[:1] != "-" and (argument.endswith(".tflite") or is_shipped(argument))


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", metavar="CODE", help="the texts' language, such as de (default: identify it)"
    )


def add_fleet(parser: argparse.ArgumentParser, required: bool = False) -> None:
    purpose = "the folder from `edgesent fleet init`, which has the broker and the credentials"
    parser.add_argument("--fleet", type=Path, required=required, metavar="DIR", help=purpose)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, one object a line")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=Settings.seed, help="default: %(default)s")


def add_out(
    parser: argparse.ArgumentParser,
    what: str,
    metavar: str = "FILE",
    required: bool = True,
    replaces: Sequence[str] = (),
) -> None:
    """If `--out` is a folder, `replaces` names the entries in it that the command replaces."""
    parser.set_defaults(replaces=replaces)
    parser.add_argument("--out", type=Path, required=required, metavar=metavar, help=what)
    parser.add_argument("--force", action="store_true", help="replace an earlier result")


def add_predicting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="default: lines of standard input")
    parser.add_argument("--file", type=Path, help=f"a .txt file of lines, or {FILE_HELP}")
    add_out(parser, "write its rows here, with their results", required=False)
    parser.add_argument(
        "--parts", action="store_true", help="also show which parts are praise or complaint"
    )
    add_language(parser)
    add_reading(parser, labelled=False)
    add_json(parser)


def add_settings(parser: argparse.ArgumentParser, config: type[CallerConfig], **helps: str) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="these settings, as TOML")
    for setting in dataclasses.fields(config):
        kind, purpose = setting.metadata["kind"], setting.metadata["help"]
        options: dict[str, Any] = {"metavar": setting.metadata["metavar"]}
        if kind is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif setting.name == "model":
            options = {"action": "append", "metavar": "MODEL..."}
        elif kind is tuple:
            options |= {"action": "extend", "nargs": "+"}
        default = f" (default: {setting.default})" if setting.default and kind is not tuple else ""
        options["help"] = helps.get(setting.name, purpose + default)
        parser.add_argument(f"--{setting.name.replace('_', '-')}", **options)


def add_reading(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    parser.add_argument("--text-column", metavar="NAME", help="its name, or its number from 1")
    if labelled:
        parser.add_argument("--label-column", metavar="NAME", help="its name, or its number")
    else:
        parser.set_defaults(label_column=None)
    parser.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the columns have names"
    )
    parser.add_argument("--delimiter", type=_delimiter, metavar="SIGN", help=", ; | or tab")
    parser.add_argument(
        "--sheet", metavar="NAME", help="the sheet of a workbook, or the array in a JSON file"
    )
    parser.add_argument("--encoding", default="utf-8", help="text encoding (default: %(default)s)")


def _delimiter(text: str) -> str:
    if text not in (",", ";", "|", "tab"):
        raise argparse.ArgumentTypeError(f"{text!r} is not one of , ; | and tab")
    return text.replace("tab", "\t")


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def positive_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds
