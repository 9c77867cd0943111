import shlex
from argparse import Namespace
from dataclasses import fields

from edgesent.errors import EdgesentError
from edgesent_cli.console import mute_native_stderr
from edgesent_cli.shared import read_options
from edgesent_train.settings import Shape
from edgesent_workflows import train


def run(arguments: Namespace) -> None:
    given = {field.name: getattr(arguments, field.name) for field in fields(Shape)}
    shape = {name: value for name, value in given.items() if value is not None}
    if arguments.parent and shape:
        raise EdgesentError(f"--from keeps that network's shape; leave out --{min(shape)}")
    with mute_native_stderr():
        trained = train(
            arguments.data,
            arguments.out,
            shape=Shape(**shape) if shape else None,
            parent=arguments.parent,
            vectors=arguments.vectors,
            soft_labels=arguments.soft_labels,
            epochs=arguments.epochs,
            seed=arguments.seed,
            options=read_options(arguments),
        )
    settings, best, parameters = trained.settings, trained.best, trained.parameters
    print(
        f"{settings.architecture} {'/'.join(map(str, settings.units))}: "
        f"{parameters['network']:,} parameters, and {parameters['embedding']:,} in the embedding\n"
        f"kept epoch {best.epoch} of {len(trained.history)}: dev accuracy {best.dev_accuracy:.1%}\n"
        f"next: edgesent convert {shlex.quote(str(arguments.out))} --out model.tflite"
    )
