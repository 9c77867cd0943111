"""The arguments of `ensemble`."""

from pathlib import Path

from edgesent.config import AgentConfig
from edgesent_cli.arguments.common import (
    DATA_HELP,
    AddCommand,
    add_json,
    add_out,
    add_predicting,
    add_reading,
    add_seed,
    add_settings,
    positive_int,
)
from edgesent_ensemble.settings import LANGUAGES, MEMBER_SETS, RECIPES

_ENSEMBLE = "the ensemble's folder"
_MEMBERS = (
    "paper: only the paper's four; with-neighbours: adds a member whose files reveal the "
    "training texts"
)


def add_commands(command: AddCommand) -> None:
    parser = command("ensemble", "the stacking ensemble, a reference for servers")
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    train, evaluate, predict, serve = (
        actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in {
            "train": "train an ensemble on labelled texts; run it again to resume",
            "evaluate": "measure an ensemble and its members",
            "predict": "label texts, or the rows of a file",
            "serve": "answer MQTT requests",
        }.items()
    )
    for reader in (train, evaluate):
        reader.add_argument("data", metavar="DATA", help=DATA_HELP)
        add_reading(reader)
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the output folder")
    train.add_argument("--members", choices=MEMBER_SETS, help=_MEMBERS)
    train.add_argument("--recipe", choices=RECIPES, default="default", help="the settings to use")
    train.add_argument("--language", choices=LANGUAGES, help="default: that of the texts")
    train.add_argument("--dictionary", type=Path, metavar="FILE", help="more words for jieba")
    train.add_argument(
        "--folds",
        type=int,
        choices=range(1, 11),
        metavar="N",
        help="cross-validation folds, 1 to 10",
    )
    train.add_argument("--epochs", type=positive_int, help="epochs for each network")
    add_seed(train)
    for user in (evaluate, predict):
        user.add_argument("--model", action="append", required=True, metavar="RUN", help=_ENSEMBLE)
    add_out(evaluate, "the figures, for `edgesent report`", required=False)
    add_json(evaluate)
    add_predicting(predict)
    predict.set_defaults(jobs=1)
    add_settings(serve, AgentConfig, model=_ENSEMBLE)
