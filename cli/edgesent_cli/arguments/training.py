"""The arguments of `build`, `compare`, `train`, `teach`, `vectors` and `convert`."""

import argparse
from pathlib import Path

from edgesent_cli.arguments.common import (
    DATA_HELP,
    FILE_HELP,
    AddCommand,
    add_out,
    add_reading,
    add_seed,
    positive_int,
)
from edgesent_train.settings import ARCHITECTURES, Settings, Shape


def add_commands(command: AddCommand) -> None:
    build = command("build", "make your own model from labelled texts, and say whether it helped")
    build.add_argument("data", metavar="DATA", help=DATA_HELP)
    outputs = ("model.tflite", "report.html", "report.json", "run")
    add_out(build, "the folder for the model and its report", "DIR", replaces=outputs)
    start = build.add_mutually_exclusive_group()
    start.add_argument(
        "--from", dest="parent", metavar="RUN", help="a language or a run (default: by the texts)"
    )
    start.add_argument("--arch", choices=ARCHITECTURES, help="train this network from scratch")
    build.add_argument(
        "--epochs", type=positive_int, help="epochs to train (default: by the data size)"
    )
    build.add_argument(
        "--corrections",
        action=argparse.BooleanOptionalAction,
        help="whether the rows correct a model that keeps its four labels (default: by the file)",
    )
    build.add_argument(
        "--compare", action="store_true", help="also make the normal twin, and compare the two"
    )
    add_seed(build)
    add_reading(build)

    compare = command("compare", "time the two models of `build --compare` on this machine")
    compare.add_argument("folder", type=Path, metavar="DIR", help="its report gains the times")
    compare.add_argument("--rounds", type=positive_int, default=7, help="default: %(default)s")

    train = command("train", "fit a network to labelled texts; run it again to resume")
    train.add_argument("data", metavar="DATA", help=DATA_HELP)
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    train.add_argument(
        "--soft-labels",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="also learn from these files of `edgesent teach`",
    )
    origin = train.add_mutually_exclusive_group()
    origin.add_argument(
        "--vectors", type=Path, metavar="FILE", help="start from word vectors, in word2vec format"
    )
    origin.add_argument(
        "--from", dest="parent", metavar="RUN", help="adapt a trained network: a language or a run"
    )
    train.add_argument(
        "--epochs",
        type=positive_int,
        default=Settings.epochs,
        help="the maximum number of epochs (default: %(default)s)",
    )
    add_seed(train)
    add_reading(train)
    _add_shape(train)

    teach = command("teach", "label texts with a transformer; run it again to resume")
    _add_teaching(teach, "a sequence classifier", "the soft labels")
    teach.add_argument(
        "--labels", nargs="+", metavar="NAME", help="new names for the teacher's labels, in order"
    )

    vectors = command("vectors", "get vectors for the most common words from a transformer")
    _add_teaching(vectors, "a text encoder", "the vectors, in word2vec's text format")

    convert = command("convert", "turn a run folder into a verified model file")
    convert.add_argument("run", type=Path, metavar="RUN")
    add_out(convert, "the model file")
    convert.add_argument(
        "--quantize", choices=("int8", "float32"), default="int8", help="default: %(default)s"
    )


def _add_shape(parser: argparse.ArgumentParser) -> None:
    """None has a default here, so that `train` can tell whether any was given."""
    group = parser.add_argument_group("the network's shape")
    group.add_argument("--arch", choices=ARCHITECTURES, help=f"default: {Shape.arch}")
    for name, purpose in {
        "n": "units in the first layer",
        "k": "each trapezoid layer has K-1 units fewer than the one before",
        "depth": "the number of layers",
        "embedding": "the width of the embedding",
        "vocabulary": "the maximum number of subword pieces",
        "window": "how many steps of the layer below are averaged for each step",
        "stride": "steps by which that window moves",
    }.items():
        flags = [f"-{name.upper()}"] * (len(name) == 1) + [f"--{name}"]
        group.add_argument(*flags, type=int, help=f"{purpose} (default: {getattr(Shape, name)})")


def _add_teaching(parser: argparse.ArgumentParser, teacher: str, out: str) -> None:
    parser.add_argument(
        "texts", type=Path, metavar="TEXTS", help=f"a .txt file of lines, or {FILE_HELP}"
    )
    parser.add_argument(
        "--teacher", required=True, metavar="MODEL", help=f"{teacher}: a hub id or a folder"
    )
    add_out(parser, out)
    add_reading(parser, labelled=False)
