"""Parts of a page that serve both the user's results and the project's records."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from edgesent_bench.reports.markup import note, table, tag, with_interval
from edgesent_bench.reports.tables import TextTable, ensemble_table
from edgesent_bench.results.ensemble import Accuracy, EnsembleResult


def titled_table(text: TextTable) -> Iterator[Element]:
    yield tag("h3", text.title)
    yield table(text.head, text.rows)
    yield from map(note, text.notes)


def chart_grid(*charts: Element) -> Element:
    return tag("div", *charts, class_="charts")


def ensemble_parts(result: EnsembleResult) -> Iterator[Element]:
    def shown(figures: Accuracy) -> Element:
        return with_interval(figures.accuracy, figures.accuracy_interval)

    yield from titled_table(ensemble_table(result))
    if device := result.device:
        said = f"On the {device.rows:,} rows that it did not learn from, the model {device.name}"
        yield tag("p", f"{said} gets ", shown(device), ".")
    if subset := result.one_label:
        *_, whole = subset.stacks.values()
        said = f"Some texts occur with both labels. On the other {subset.rows:,} rows"
        yield tag("p", f"{said}, the ensemble gets ", shown(whole), ".")
