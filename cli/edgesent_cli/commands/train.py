import shlex
from argparse import Namespace
from dataclasses import fields, replace

from edgesent.errors import EdgesentError
from edgesent_cli.console import native_chatter_muted
from edgesent_cli.shared import read_options
from edgesent_train.adapting import initialization_from, settings_to_adapt
from edgesent_train.corpus import load_corpus
from edgesent_train.history import best_epoch
from edgesent_train.initialization import Initialization
from edgesent_train.run import Run
from edgesent_train.settings import Settings, Shape


def run(arguments: Namespace) -> None:
    given = {field.name: getattr(arguments, field.name) for field in fields(Shape)}
    shape = {name: value for name, value in given.items() if value is not None}
    if arguments.parent and shape:
        raise EdgesentError(f"--from keeps that network's shape; leave out --{min(shape)}")
    parent = Run.find(arguments.parent) if arguments.parent else None
    settings = (
        settings_to_adapt(parent.settings) if parent else Shape(**shape).applied_to(Settings())
    )
    settings = replace(settings, epochs=arguments.epochs, seed=arguments.seed)
    if (arguments.out / "settings.json").exists():
        settings = settings.fitted_like(Run.open(arguments.out).settings)
    options = read_options(arguments)
    corpus = load_corpus(arguments.data, options, settings.seed, arguments.soft_labels)
    vectors = arguments.vectors
    initial = (
        initialization_from(parent, corpus)
        if parent
        else Initialization(vectors and vectors.name, (), vectors)
    )
    with native_chatter_muted():
        from edgesent_train.train import fit

    training = Run.start(arguments.out, corpus, settings, initial)
    history = fit(training, corpus)
    best, parameters = best_epoch(history), training.weights().parameters()
    print(
        f"{settings.architecture} {'/'.join(map(str, settings.units))}: "
        f"{parameters['network']:,} parameters, and {parameters['embedding']:,} in the embedding\n"
        f"kept epoch {best.epoch} of {len(history)}: dev accuracy {best.dev_accuracy:.1%}\n"
        f"next: edgesent convert {shlex.quote(str(arguments.out))} --out model.tflite"
    )
