import logging
from argparse import Namespace

from edgesent.files import write_json
from edgesent_bench.reports.findings import findings
from edgesent_bench.reports.tables import benchmark_tables, describe_run
from edgesent_cli.console import mute_native_stderr, print_table, printable
from edgesent_cli.shared import check_out, read_options
from edgesent_workflows.benchmarking import bench


def run(arguments: Namespace) -> None:
    check_out(arguments)
    logging.getLogger().addHandler(logging.NullHandler())  # ONNX Runtime logs advice to it
    with mute_native_stderr():
        result = bench(
            *arguments.models,
            data=arguments.data,
            options=read_options(arguments),
            rounds=arguments.rounds,
            without=arguments.without,
            peer_run=arguments.peers,
        )
    write_json(arguments.out, result)
    print(printable(describe_run(result)))
    for table in benchmark_tables(result):
        print()
        print_table([[table.title, *table.head[1:]], *table.rows])
        for note in table.notes:
            print(printable(note))
    for finding in findings(result):
        print(f"\n{printable(finding.text)}")
