from argparse import Namespace

from edgesent_cli.console import printable
from edgesent_workflows.comparing import compare
from edgesent_workflows.folder import PAGE


def run(arguments: Namespace) -> None:
    twins = compare(arguments.folder, arguments.rounds).twins
    assert twins
    print(f"{printable(twins.recommendation)}\n\nreport: {arguments.folder / PAGE}")
