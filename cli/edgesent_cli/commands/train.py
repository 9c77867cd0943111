import shlex
from argparse import Namespace

from edgesent_cli.console import native_chatter_muted
from edgesent_cli.shared import read_options
from edgesent_train.corpus import load_corpus
from edgesent_train.history import best_epoch
from edgesent_train.run import Run
from edgesent_train.settings import Settings, layer_units


def run(arguments: Namespace) -> None:
    settings = Settings(
        architecture=arguments.arch,
        units=layer_units(arguments.arch, arguments.n, arguments.k),
        epochs=arguments.epochs,
        seed=arguments.seed,
    )
    corpus = load_corpus(arguments.data, read_options(arguments), settings.seed)
    with native_chatter_muted():
        from edgesent_train.fitting import fit

    training = Run.start(arguments.out, corpus, settings)
    history = fit(training, corpus)
    best, parameters = best_epoch(history), training.weights().parameters()
    print(
        f"{settings.architecture} {'/'.join(map(str, settings.units))}: "
        f"{parameters['network']:,} parameters, and {parameters['embedding']:,} in the embedding\n"
        f"kept epoch {best.epoch} of {len(history)}: dev accuracy {best.dev_accuracy:.1%}\n"
        f"next: edgesent convert {shlex.quote(str(arguments.out))} --out model.tflite"
    )
