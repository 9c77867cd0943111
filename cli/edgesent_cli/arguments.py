"""Every command's arguments. Each command's code is the module of its name in `commands`."""

import argparse
import dataclasses
import math
from pathlib import Path
from typing import Any

from edgesent import __version__
from edgesent.config import AgentConfig, CallerConfig
from edgesent_ensemble.settings import LANGUAGES, MEMBER_SETS, RECIPES
from edgesent_train.settings import ARCHITECTURES, Settings, Shape

_FILE = "a CSV, Excel, JSON Lines or Parquet file"
_DATA = f"{_FILE}, a folder of splits or of classes, sst2, imdb, or a hub dataset id"
_ENSEMBLE = "the ensemble's folder"
_MODEL = "a model file, or a shipped model: en (the default) or zh"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="edgesent", description="Private, offline text sentiment for small computers."
    )
    parser.add_argument("--version", action="version", version=f"edgesent {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # Abbreviated, --password would pass for --password-file.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    demo = command("demo", "run a broker, an agent and some requests on this machine")
    _add_model(demo)

    predict = command("predict", "label texts, or the rows of a file")
    _add_predicting(predict)
    _add_model(predict)

    build = command("build", "make your own model from labelled texts, and say whether it helped")
    build.add_argument("data", metavar="DATA", help=_DATA)
    _add_out(build, "the folder for the model and its report", "DIR")
    start = build.add_mutually_exclusive_group()
    start.add_argument(
        "--from", dest="parent", metavar="RUN", help="en, zh or a run (default: by the language)"
    )
    start.add_argument("--arch", choices=ARCHITECTURES, help="train this network from scratch")
    build.add_argument("--epochs", type=_count, help="default: by the amount of text")
    _add_seed(build)
    _add_reading(build)

    serve = command("serve", "answer MQTT requests")
    _add_settings(serve, AgentConfig)

    ask = command("ask", "send one request to an agent and print its reply")
    ask.add_argument("texts", nargs="+", metavar="TEXT")
    _add_settings(ask, CallerConfig)
    ask.add_argument(
        "--timeout", type=_seconds, default=10.0, metavar="SECONDS", help="default: %(default)s"
    )
    ask.add_argument(
        "--tries",
        type=_count,
        default=3,
        help="times to send it in that time (default: %(default)s)",
    )
    _add_json(ask)

    status = command("status", "list the agents on a broker")
    _add_settings(status, CallerConfig)
    _add_json(status)

    doctor = command("doctor", "check the runtime, model, settings, clock and broker")
    _add_settings(doctor, AgentConfig)
    doctor.add_argument("--offline", action="store_true", help="do not try the broker")

    flash = command("flash", "prepare a Raspberry Pi's card, so that it boots into an agent")
    flash.add_argument(
        "target", nargs="?", metavar="TARGET", help="a mounted boot partition, .img or .img.xz"
    )
    _add_out(flash, "the new .img; with no TARGET, a folder to copy to a Pi", "PATH", False)
    flash.add_argument("--dry-run", action="store_true", help="show the plan, and change nothing")
    _add_settings(flash, AgentConfig)

    train = command("train", "fit a network to labelled texts; run it again to resume")
    train.add_argument("data", metavar="DATA", help=_DATA)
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
        "--vectors", type=Path, metavar="FILE", help="start from word vectors, in word2vec's text"
    )
    origin.add_argument(
        "--from", dest="parent", metavar="RUN", help="adapt a trained network: en, zh or a run"
    )
    train.add_argument(
        "--epochs", type=_count, default=Settings.epochs, help="at most (default: %(default)s)"
    )
    _add_seed(train)
    _add_reading(train)
    _add_shape(train)

    teach = command("teach", "have a transformer label texts; run it again to resume")
    _add_teaching(teach, "a sequence classifier", "the soft labels")
    teach.add_argument(
        "--labels", nargs="+", metavar="NAME", help="new names for the teacher's labels, in order"
    )

    vectors = command("vectors", "take vectors for the commonest words from a transformer")
    _add_teaching(vectors, "a text encoder", "the vectors, in word2vec's text format")

    convert = command("convert", "turn a run folder into a verified model file")
    convert.add_argument("run", type=Path, metavar="RUN")
    _add_out(convert, "the model file")
    convert.add_argument(
        "--quantize", choices=("int8", "float32"), default="int8", help="default: %(default)s"
    )

    evaluate = command("evaluate", "measure a model on labelled texts")
    evaluate.add_argument("data", metavar="DATA", help=_DATA)
    _add_model(evaluate)
    _add_reading(evaluate)
    _add_json(evaluate)

    inspect = command("inspect", "show what a model file holds")
    inspect.add_argument("model", nargs="?", default="en", metavar="MODEL", help=_MODEL)
    _add_json(inspect)

    bench = command("bench", "measure speed and memory")
    bench.add_argument("models", nargs="*", metavar="MODEL", help="default: the bundled ones")
    bench.add_argument("--data", metavar="DATA", help=f"the texts to time: {_DATA}")
    bench.add_argument(
        "--peers",
        type=Path,
        metavar="RUN",
        help="give the peers this run's weights, in place of the paper's trapezoid",
    )
    bench.add_argument(
        "--without",
        action="extend",
        nargs="+",
        default=[],
        choices=("peers", "onnxruntime", "stock", "fasttext", "distilbert"),
        help="leave out all the peers, or these",
    )
    bench.add_argument("--rounds", type=_count, default=5, help="default: %(default)s")
    _add_out(bench, "the results, as JSON")
    _add_reading(bench)

    report = command(
        "report", "turn results into one page: the trapezoid against the normal network"
    )
    report.add_argument(
        "results", type=Path, nargs="+", metavar="FILE", help="from `bench` or `ensemble evaluate`"
    )
    _add_out(report, "an .html page, or an .svg chart of accuracy against time", "PAGE")

    soak = command("soak", "put an agent through faults and load, on a Mosquitto of its own")
    soak.add_argument(
        "trials",
        nargs="*",
        metavar="TRIAL",
        help="restarts, pool, memory, flood, fuzz (default: all)",
    )
    soak.add_argument(
        "--percent",
        type=_count,
        default=100,
        help="of each trial's full size (default: %(default)s)",
    )
    _add_model(soak)
    _add_json(soak)

    _add_ensemble(command("ensemble", "the stacking ensemble, a reference for servers"))
    return parser


def _add_ensemble(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    train, evaluate, predict, serve = (
        actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in {
            "train": "fit an ensemble to labelled texts; run it again to resume",
            "evaluate": "measure it and its members",
            "predict": "label texts, or the rows of a file",
            "serve": "answer MQTT requests",
        }.items()
    )
    for reader in (train, evaluate):
        reader.add_argument("data", metavar="DATA", help=_DATA)
        _add_reading(reader)
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="its folder")
    train.add_argument("--members", choices=MEMBER_SETS, help="paper: only its four")
    train.add_argument("--recipe", choices=RECIPES, default="default", help="sizes and rates")
    train.add_argument("--language", choices=LANGUAGES, help="default: that of the texts")
    train.add_argument("--dictionary", type=Path, metavar="FILE", help="more words for jieba")
    train.add_argument("--folds", type=int, choices=range(1, 11), metavar="N", help="1 to 10")
    train.add_argument("--epochs", type=_count, help="of each network")
    _add_seed(train)
    for user in (evaluate, predict):
        user.add_argument("--model", required=True, metavar="RUN", help=_ENSEMBLE)
    _add_out(evaluate, "the figures, for `edgesent report`", required=False)
    _add_json(evaluate)
    _add_predicting(predict)
    _add_settings(serve, AgentConfig, model=_ENSEMBLE)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="en", help=_MODEL)


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, one object a line")


def _add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=Settings.seed, help="default: %(default)s")


def _add_out(
    parser: argparse.ArgumentParser, what: str, metavar: str = "FILE", required: bool = True
) -> None:
    parser.add_argument("--out", type=Path, required=required, metavar=metavar, help=what)
    parser.add_argument("--force", action="store_true", help="replace an earlier result")


def _add_predicting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="default: lines of standard input")
    parser.add_argument("--file", type=Path, help=f"a .txt file of lines, or {_FILE}")
    _add_out(parser, "write its rows here, with their results", required=False)
    _add_reading(parser, labelled=False)
    _add_json(parser)


def _add_settings(
    parser: argparse.ArgumentParser, config: type[CallerConfig], **helps: str
) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="these settings, as TOML")
    for setting in dataclasses.fields(config):
        kind, purpose = setting.metadata["kind"], setting.metadata["help"]
        options: dict[str, Any] = {"metavar": setting.metadata["metavar"]}
        if kind is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif kind is tuple:
            options |= {"action": "extend", "nargs": "+"}
        default = f" (default: {setting.default})" if setting.default else ""
        options["help"] = helps.get(setting.name, purpose + default)
        parser.add_argument(f"--{setting.name.replace('_', '-')}", **options)


def _add_shape(parser: argparse.ArgumentParser) -> None:
    """None has a default here, so that `train` can tell whether any was given."""
    group = parser.add_argument_group("the network's shape")
    group.add_argument("--arch", choices=ARCHITECTURES, help=f"default: {Shape.arch}")
    for name, purpose in {
        "n": "units in the first layer",
        "k": "each trapezoid layer has K-1 units fewer than the last",
        "depth": "layers",
        "embedding": "numbers for each piece of the vocabulary",
        "vocabulary": "pieces, at most",
        "window": "steps below whose mean an upper layer reads",
        "stride": "steps by which that window moves",
    }.items():
        flags = [f"-{name.upper()}"] * (len(name) == 1) + [f"--{name}"]
        group.add_argument(*flags, type=int, help=f"{purpose} (default: {getattr(Shape, name)})")


def _add_teaching(parser: argparse.ArgumentParser, teacher: str, out: str) -> None:
    parser.add_argument(
        "texts", type=Path, metavar="TEXTS", help=f"a .txt file of lines, or {_FILE}"
    )
    parser.add_argument(
        "--teacher", required=True, metavar="MODEL", help=f"{teacher}: a hub id or a folder"
    )
    _add_out(parser, out)
    _add_reading(parser, labelled=False)


def _add_reading(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    parser.add_argument("--text-column", metavar="NAME")
    if labelled:
        parser.add_argument("--label-column", metavar="NAME")
    else:
        parser.set_defaults(label_column=None)
    parser.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the columns have names"
    )
    parser.add_argument("--delimiter", type=_delimiter, metavar="SIGN", help=", ; | or tab")
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook that has several")
    parser.add_argument("--encoding", default="utf-8", help="of the files (default: %(default)s)")


def _delimiter(text: str) -> str:
    if text not in (",", ";", "|", "tab"):
        raise argparse.ArgumentTypeError(f"{text!r} is not one of , ; | and tab")
    return text.replace("tab", "\t")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds
