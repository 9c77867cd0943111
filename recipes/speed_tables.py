"""Copies the recorded timings into the docs, between pairs of HTML comments."""

import re
from dataclasses import astuple, dataclass
from pathlib import Path

from edgesent.files import write_atomically
from edgesent_bench.records import load_record
from edgesent_bench.reports.tables import TextTable, benchmark_tables
from edgesent_bench.results.benchmark import Benchmark
from recipes.timed import Usage

DOCS = Path(__file__).parents[1] / "docs"

_MARKED = re.compile(r"(<!-- ([a-z ]+) -->\n).*?(?=<!-- end of \2 -->)", re.S)


@dataclass(frozen=True)
class Command:
    name: str
    size: str
    usual: Usage
    tenfold: Usage


@dataclass(frozen=True)
class CommandsRecord:
    commands: list[Command]


@dataclass(frozen=True)
class Server:
    start_s: float
    start_processor_s: float
    short_ms: float
    short_processor_ms: float
    long_ms: float
    resident_mib: float


@dataclass(frozen=True)
class ServingRecord:
    against: str
    before: Server
    now: Server
    largest_gap: float
    """Between a score of one server and the same score of the other."""


def renewed_pages() -> dict[Path, str]:
    tweets = benchmark_tables(load_record(Benchmark, "x86-tweets"))
    tables = {
        "speed tables": benchmark_tables(load_record(Benchmark, "x86")),
        "tweet tables": [table for table in tweets if table.title != "Size and cost"],
        "command table": [commands_table(load_record(CommandsRecord, "commands"))],
        "serving table": [serving_table(load_record(ServingRecord, "serving"))],
    }

    def renewed(marked: re.Match[str]) -> str:
        return f"{marked[1]}\n{''.join(map(markdown, tables[marked[2]]))}"

    pages = DOCS / "results.md", DOCS / "ensemble.md"
    return {page: _MARKED.sub(renewed, page.read_text("utf-8")) for page in pages}


def renew_pages() -> None:
    for page, text in renewed_pages().items():
        write_atomically(page, text.encode())


def commands_table(record: CommandsRecord) -> TextTable:
    def cells(usage: Usage) -> list[str]:
        return [f"{usage.seconds:.2f} ({usage.processor_seconds:.2f})", f"{usage.peak_mib:,}"]

    rows = [[c.name, c.size, *cells(c.usual), *cells(c.tenfold)] for c in record.commands]
    return TextTable("", ["", "usual input", "seconds", "MiB", "ten times: seconds", "MiB"], rows)


def serving_table(record: ServingRecord) -> TextTable:
    names = ["start, s", "start, processor s", "short text, ms", "short text, processor ms"]
    names += ["long text, ms", "memory, MiB"]
    figures = zip(names, astuple(record.before), astuple(record.now), strict=True)
    rows = [[name, f"{old:,.1f}", f"{new:,.1f}", f"{old / new:.1f}x"] for name, old, new in figures]
    note = (
        f"The largest difference between the scores in their replies was {record.largest_gap:.1g}."
    )
    return TextTable("", ["", f"commit {record.against}", "now", "ratio"], rows, [note])


def markdown(table: TextTable) -> str:
    head, *rows = (
        f"| {' | '.join(row)} |" for row in [[table.title, *table.head[1:]], *table.rows]
    )
    grid = "\n".join([head, "|---|" + "--:|" * (len(table.head) - 1), *rows])
    return "".join(f"{paragraph}\n\n" for paragraph in [grid, *table.notes])


if __name__ == "__main__":
    renew_pages()
