import logging
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from edgesent.files import write_json
from edgesent.modelfile import shipped_models
from edgesent_bench.contestants import Contestant
from edgesent_bench.measure import bundled_texts, measure
from edgesent_cli.console import native_chatter_muted, print_table
from edgesent_cli.shared import check_out, read_options
from edgesent_train.run import Run
from edgesent_train.sources import load_test_examples

log = logging.getLogger(__name__)

_COLUMNS = {
    "accuracy": ("accuracy", ".1%"),
    "mean µs": ("mean_us", ",.0f"),
    "p50": ("p50_us", ",.0f"),
    "p99": ("p99_us", ",.0f"),
    "batched": ("batched_us", ",.0f"),
    "MiB": ("resident_mib", ".0f"),
    "bytes": ("bytes", ","),
}


def run(arguments: Namespace) -> None:
    check_out(arguments)
    models = arguments.models or sorted(shipped_models())
    contestants = [Contestant.of_model(model) for model in models]
    if arguments.data:
        examples = load_test_examples(arguments.data, read_options(arguments))
    else:
        examples = bundled_texts()
    with TemporaryDirectory() as scratch:
        if arguments.peers:
            training = Run.open(arguments.peers)
            log.info("converting the peers")
            with native_chatter_muted():
                from edgesent_bench.peers import make_peers

                contestants += make_peers(training, Path(scratch))
        log.info("timing %d rounds", arguments.rounds)
        report = measure(contestants, examples, arguments.rounds)
    write_json(arguments.out, report)
    print(f"{report['machine']['processor']}, one thread, {report['texts']:,} texts\n")
    _print_results(report["results"])


def _print_results(results: list[dict[str, Any]]) -> None:
    table = [["text to label", *_COLUMNS]]
    for result in results:
        table.append([result["name"], *(_cell(result[k], form) for k, form in _COLUMNS.values())])
    print_table(table)
    print()
    table = [["long texts: ms (peak MiB)", *results[0]["long_texts"]]]
    for result in results:
        if figures := result["long_texts"].values():
            cells = (f"{f['ms']:,.1f} ({_cell(f['peak_mib'], '.0f')})" for f in figures)
            table.append([result["name"], *cells])
    print_table(table)


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
