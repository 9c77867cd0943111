"""`predict --file`."""

import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from edgesent.errors import RequestError
from edgesent.examples import report_reading
from edgesent.model import Model
from edgesent.parallel import usable_cores
from edgesent.scoring import ScoredRow, score_table, with_results
from edgesent.tables.registry import open_table, write_table
from edgesent_cli.console import printable, with_progress
from edgesent_cli.shared import check_out, print_result, read_options

log = logging.getLogger(__name__)

_MAX_DEFAULT_JOBS = 4  # one process reads and writes for them all, and keeps no more than this busy


def score_file(arguments: Namespace, model: Model) -> None:
    """A row that gets no label does not fail the command. It says why, and is counted."""
    if arguments.out:
        check_out(arguments)
    outcomes: Counter[str] = Counter()
    options = replace(read_options(arguments), needs_labels=False)
    with open_table(arguments.file, options) as table:
        jobs = arguments.jobs or min(usable_cores(), _MAX_DEFAULT_JOBS)
        text_column, scored = score_table(model, table, options.text_column, arguments.parts, jobs)
        scored = _counted(scored, outcomes)
        if arguments.out:
            table = with_results(table, with_progress(scored), arguments.parts)
            write_table(table, arguments.out)
        else:
            for row in scored:
                print_result(row.result, arguments.json, row.parts, row.text)
    report_reading(table, outcomes.total(), f"text from {text_column!r}", Counter())
    if arguments.out:
        for warning in table.warnings:
            log.warning("%s: %s", table.source, warning)
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        print(printable(f"{arguments.out}: {counts}; added the columns {', '.join(table.added)}"))


def _counted(scored: Iterable[ScoredRow], outcomes: Counter[str]) -> Iterator[ScoredRow]:
    for row in scored:
        if isinstance(row.result, RequestError):
            outcomes["with an error"] += 1
        else:
            outcomes["uncertain" if row.result.uncertain else row.result.label] += 1
        yield row
