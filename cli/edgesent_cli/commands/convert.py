from argparse import Namespace

from edgesent_cli.commands.inspect import print_description
from edgesent_cli.console import native_chatter_muted
from edgesent_workflows import convert


def run(arguments: Namespace) -> None:
    with native_chatter_muted():
        file = convert(
            arguments.run, arguments.out, quantization=arguments.quantize, force=arguments.force
        )
    print_description(file)
