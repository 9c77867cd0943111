from argparse import Namespace

from edgesent_cli.commands.inspect import print_description
from edgesent_cli.console import native_chatter_muted
from edgesent_cli.shared import check_out
from edgesent_train.run import Run


def run(arguments: Namespace) -> None:
    training = Run.open(arguments.run)
    check_out(arguments)
    with native_chatter_muted():
        from edgesent_convert.export import export

        file = export(training, arguments.out, arguments.quantize)
    print_description(file)
