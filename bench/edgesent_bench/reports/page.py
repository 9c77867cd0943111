"""What `edgesent report` writes: first the user's results, and below them the project's own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from edgesent.errors import DataError
from edgesent.files import write_atomically
from edgesent_bench.reports.findings import Finding, findings
from edgesent_bench.reports.markup import note, page, section, table, tag
from edgesent_bench.reports.plots import benchmark_charts
from edgesent_bench.reports.project_figures import project_figures
from edgesent_bench.reports.sections import chart_grid, ensemble_parts, titled_table
from edgesent_bench.reports.tables import benchmark_tables, describe_run, pair_table
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.results.ensemble import EnsembleResult
from edgesent_bench.results.loading import load_result

_METHOD = (
    "Each ± is a 95% interval. For time it covers the rounds of this run, taken one by one. "
    "For accuracy it covers the choice of rows; training again would also move a model a little."
)


def write_report(paths: Sequence[Path], out: Path) -> Finding:
    """Writes a page, or a chart if `out` ends in .svg. Returns the headline."""
    # A benchmark gives the headline, wherever it stands among the files.
    results = sorted(map(load_result, paths), key=lambda result: isinstance(result, EnsembleResult))
    files = " or ".join(map(str, paths))
    try:
        headline = findings(results[0])[0]
        is_chart = out.suffix.lower() == ".svg"
        contents = _chart(results[0], files) if is_chart else _page(results, headline)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise DataError(f"{files} has a figure that is missing or impossible") from error
    write_atomically(out, contents)
    return headline


def _chart(result: Benchmark | EnsembleResult, files: str) -> bytes:
    charts = benchmark_charts(result) if isinstance(result, Benchmark) else []
    if not charts:
        raise DataError(
            f"an .svg chart needs a result of `edgesent bench --data`, and {files} is not one; "
            "choose an --out that ends in .html"
        )
    return bytes(tostring(charts[0]))


def _page(results: Sequence[Benchmark | EnsembleResult], headline: Finding) -> bytes:
    sections = (
        section(f"Measured on {result.machine.processor}", *_benchmark_parts(result, headline))
        if isinstance(result, Benchmark)
        else section("Your ensemble", *ensemble_parts(result))
        for result in results
    )
    return page(headline.title, headline.text, tag("main", *sections), project_figures())


def _benchmark_parts(run: Benchmark, headline: Finding) -> Iterator[Element]:
    found = findings(run)
    for finding in found:
        if finding != headline:
            yield from (tag("h3", finding.title), tag("p", finding.text))
        if finding.pair:
            pair = pair_table(*finding.pair)
            yield tag("div", table(pair.head, pair.rows), class_="pair")
    if found[0].pair:
        yield note(_METHOD)
    yield chart_grid(*benchmark_charts(run))
    for text_table in benchmark_tables(run):
        yield from titled_table(text_table)
    versions = ", ".join(f"{name} {version}" for name, version in run.machine.versions.items())
    yield note(f"{describe_run(run)}. With {versions}.")
