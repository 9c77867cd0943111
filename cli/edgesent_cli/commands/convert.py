from argparse import Namespace

from edgesent_cli.commands.inspect import print_description
from edgesent_cli.console import mute_native_stderr
from edgesent_workflows import convert


def run(arguments: Namespace) -> None:
    with mute_native_stderr():
        file = convert(
            arguments.run, arguments.out, quantization=arguments.quantize, force=arguments.force
        )
    print_description(file)
