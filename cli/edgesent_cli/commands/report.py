from argparse import Namespace
from xml.etree.ElementTree import tostring

from edgesent.errors import DataError
from edgesent.files import write_atomically
from edgesent_bench.pages import frontier, study
from edgesent_bench.results import is_ensemble, read_result, reference_run
from edgesent_bench.verdict import verdict
from edgesent_cli.console import printable
from edgesent_cli.shared import check_out


def run(arguments: Namespace) -> None:
    check_out(arguments)
    results = [read_result(path) for path in arguments.results]
    ensembles = list(filter(is_ensemble, results))
    runs = [result for result in results if not is_ensemble(result)] or [reference_run()]
    is_chart = arguments.out.suffix.lower() == ".svg"
    try:
        if is_chart and not frontier.is_plottable(runs[0]):
            raise DataError(f"{arguments.results[0]} holds no accuracy; run `bench` with --data")
        contents = (
            tostring(frontier.accuracy_chart(runs[0]))
            if is_chart
            else study.render(runs, ensembles)
        )
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        files = " or ".join(map(str, arguments.results))
        raise DataError(f"{files} has a figure missing or out of place ({error!r})") from error
    write_atomically(arguments.out, contents)
    print(f"{printable(verdict(runs[0]))}\n\nreport: {arguments.out}")
