from argparse import Namespace

from edgesent_cli.console import printable
from edgesent_cli.shared import check_out, read_options
from edgesent_console.digest import write_digest
from edgesent_console.sheet import SheetOptions


def run(arguments: Namespace) -> None:
    check_out(arguments)
    options = SheetOptions(
        read_options(arguments), arguments.date_column, arguments.by, arguments.date_order
    )
    whole = write_digest(arguments.scored, arguments.out, options, arguments.days).whole
    summary = f"comments: {whole.total:,}; with a complaint: {whole.complaints}"
    print(printable(f"{arguments.out}: {summary}"))
