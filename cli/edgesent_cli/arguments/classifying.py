"""The arguments of `demo`, `predict`, `evaluate` and `inspect`."""

from edgesent_cli.arguments.common import (
    DATA_HELP,
    MODEL_HELP,
    AddCommand,
    add_json,
    add_model,
    add_predicting,
    add_reading,
    positive_int,
)
from edgesent_cli.arguments.console import add_port


def add_commands(command: AddCommand) -> None:
    demo = command("demo", "run a broker, an agent and some requests on this machine")
    add_model(demo)
    demo.add_argument("--console", action="store_true", help="run the console, with samples")
    add_port(demo, None)

    predict = command("predict", "label texts, or the rows of a file")
    add_predicting(predict)
    add_model(predict)
    predict.add_argument(
        "--jobs",
        type=positive_int,
        metavar="N",
        help="processes that score a long --file (default: one for each core, up to 4)",
    )

    evaluate = command("evaluate", "measure a model on labelled texts")
    evaluate.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_model(evaluate)
    add_reading(evaluate)
    add_json(evaluate)

    inspect = command("inspect", "show what a model file holds")
    inspect.add_argument("model", nargs="?", default="en", metavar="MODEL", help=MODEL_HELP)
    add_json(inspect)
