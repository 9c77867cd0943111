from argparse import Namespace

from edgesent_bench.reports.page import write_report
from edgesent_cli.console import printable
from edgesent_cli.shared import check_out


def run(arguments: Namespace) -> None:
    check_out(arguments)
    headline = write_report(arguments.results, arguments.out)
    print(f"{printable(headline.text)}\n\nreport: {arguments.out}")
