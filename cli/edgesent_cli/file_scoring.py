"""`predict --file`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

from edgesent.agent.scorer import Result, Scorer
from edgesent.errors import DataError, RequestError
from edgesent.examples import report_reading
from edgesent.scoring import RESULT_COLUMNS, score_table, with_results
from edgesent.tables import Row, table_suffix
from edgesent.tables.opening import open_table
from edgesent.tables.writing import write_table
from edgesent_cli.console import printable, with_progress
from edgesent_cli.shared import check_out, end_tidily_if_terminated, print_result, read_options


def score_file(arguments: Namespace, scorer: Scorer) -> None:
    """A row that gets no label is no failure: it says why, and is counted."""
    if arguments.out:
        if (
            table_suffix(arguments.out) == ".xlsx"
            and arguments.out.resolve() == arguments.file.resolve()
        ):
            raise DataError(
                "a workbook would lose its other sheets and formulas; choose another --out"
            )
        check_out(arguments)
        end_tidily_if_terminated()
    outcomes: Counter[str] = Counter()
    with open_table(arguments.file, read_options(arguments), labelled=False) as table:
        text_column, scored = score_table(scorer, table, arguments.text_column)
        scored = _counted(scored, outcomes)
        if arguments.out:
            extended = with_results(table, with_progress(scored))
            write_table(extended, arguments.out, list(RESULT_COLUMNS.values()))
        else:
            for _, result in scored:
                print_result(result, arguments.json)
    report_reading(table, outcomes.total(), f"text from {text_column!r}", Counter())
    if arguments.out:
        added = ", ".join(extended.columns[len(table.columns) :])
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        print(printable(f"{arguments.out}: {counts}; added the columns {added}"))


def _counted(
    scored: Iterable[tuple[Row, Result]], outcomes: Counter[str]
) -> Iterator[tuple[Row, Result]]:
    for row, result in scored:
        if isinstance(result, RequestError):
            outcomes["with an error"] += 1
        else:
            outcomes["uncertain" if result.uncertain else result.label] += 1
        yield row, result
