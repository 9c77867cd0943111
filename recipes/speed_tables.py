"""Copies the tables of the recorded benchmark into docs/results.md."""

import re
from pathlib import Path

from edgesent.files import write_atomically
from edgesent_bench.records import load_record
from edgesent_bench.reports.tables import TextTable, benchmark_tables
from edgesent_bench.results.benchmark import Benchmark

PAGE = Path(__file__).parents[1] / "docs" / "results.md"

_TABLES = re.compile(r"(?<=<!-- speed tables -->\n).*(?=<!-- end of speed tables -->)", re.S)


def renewed_page() -> str:
    tables = "".join(map(_markdown, benchmark_tables(load_record(Benchmark, "x86"))))
    return _TABLES.sub(lambda _: f"\n{tables}", PAGE.read_text("utf-8"))


def _markdown(table: TextTable) -> str:
    head, *rows = (
        f"| {' | '.join(row)} |" for row in [[table.title, *table.head[1:]], *table.rows]
    )
    grid = "\n".join([head, "|---|" + "--:|" * (len(table.head) - 1), *rows])
    return "".join(f"{paragraph}\n\n" for paragraph in [grid, *table.notes])


if __name__ == "__main__":
    write_atomically(PAGE, renewed_page().encode())
