import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from edgesent.errors import ConfigError
from edgesent.files import write_json
from edgesent.modelfile import AUTO
from edgesent_cli.commands import predict, serve
from edgesent_cli.commands.evaluate import print_evaluation
from edgesent_cli.console import mute_native_stderr, print_table
from edgesent_cli.shared import check_out, read_options
from edgesent_ensemble.settings import MEMBER_SETS, RECIPES
from edgesent_ensemble.text import read_dictionary
from edgesent_train.corpus import load_corpus
from edgesent_train.sources import load_test_examples

if TYPE_CHECKING:
    from edgesent_ensemble.ensemble import Ensemble


def run(arguments: Namespace) -> None:
    if arguments.action == "train":
        _train(arguments)
    elif arguments.action == "evaluate":
        _evaluate(arguments)
    elif arguments.action == "predict":
        predict.answer(arguments, _load)
    else:
        serve.serve(arguments, _load)


def _load(models: Sequence[str]) -> "Ensemble":
    if len(models) > 1 or models[0] == AUTO:
        raise ConfigError("give --model one ensemble's folder")
    from edgesent_ensemble.ensemble import Ensemble

    return Ensemble(models[0])


def _train(arguments: Namespace) -> None:
    recipe = RECIPES[arguments.recipe]
    recipe = replace(
        recipe,
        members=MEMBER_SETS.get(arguments.members, recipe.members),
        language=arguments.language,
        dictionary=read_dictionary(arguments.dictionary) if arguments.dictionary else (),
        folds=arguments.folds,
        epochs=arguments.epochs or recipe.epochs,
        seed=arguments.seed,
    )
    corpus = load_corpus(arguments.data, read_options(arguments), recipe.seed)
    with mute_native_stderr():
        from edgesent_ensemble.folder import HELD_OUT
        from edgesent_ensemble.training import train

    held_out = train(corpus, recipe, arguments.out).read(HELD_OUT)
    truth = held_out.pop("truth")
    rows = [[name, f"{(s.argmax(axis=1) == truth).mean():.1%}"] for name, s in held_out.items()]
    print_table([["member", "held-out accuracy"], *rows])
    print(f"next: edgesent ensemble evaluate DATA --model {shlex.quote(str(arguments.out))}")


def _evaluate(arguments: Namespace) -> None:
    if arguments.out:
        check_out(arguments)
    examples = load_test_examples(arguments.data, read_options(arguments))
    ensemble = _load(arguments.model)
    from edgesent_bench.reports.tables import ensemble_table
    from edgesent_ensemble.evaluation import evaluate

    overall, result = evaluate(ensemble, examples)
    if arguments.out:
        write_json(arguments.out, result)
    print_evaluation(overall, arguments.json)
    if not arguments.json:
        table = ensemble_table(result)
        print()
        print_table([table.head, *table.rows])
