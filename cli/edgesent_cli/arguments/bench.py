"""The arguments of `bench`, `report` and `soak`."""

from pathlib import Path

from edgesent_cli.arguments.common import (
    DATA_HELP,
    MODEL_HELP,
    AddCommand,
    add_json,
    add_out,
    add_reading,
    positive_int,
)

_PEERS = ("peers", "onnxruntime", "stock", "fasttext", "vader", "distilbert")


def add_commands(command: AddCommand) -> None:
    bench = command("bench", "measure speed, memory and accuracy")
    bench.add_argument(
        "models", nargs="*", metavar="MODEL", help="default: auto and the bundled ones"
    )
    bench.add_argument("--data", metavar="DATA", help=f"the texts to time and score: {DATA_HELP}")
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
        choices=(*_PEERS, "lengths", "cold-start", "mqtt"),
        help="leave out all the peers, some of them, or parts of the run",
    )
    bench.add_argument("--rounds", type=positive_int, default=5, help="default: %(default)s")
    add_out(bench, "the results, as JSON")
    add_reading(bench)

    report = command("report", "turn results into one page that compares the models")
    report.add_argument(
        "results", type=Path, nargs="+", metavar="FILE", help="from `bench` or `ensemble evaluate`"
    )
    add_out(report, "an .html page, or an .svg chart of accuracy against time", "PAGE")

    soak = command("soak", "put an agent through faults and load, on a Mosquitto of its own")
    soak.add_argument(
        "trials",
        nargs="*",
        metavar="TRIAL",
        help="restarts, burst, pool, memory, flood, fuzz (default: these six); push, kills",
    )
    soak.add_argument(
        "--percent",
        type=positive_int,
        default=100,
        help="the size of each trial, in per cent (default: %(default)s)",
    )
    soak.add_argument("--model", default="en", help=MODEL_HELP)
    add_json(soak)
