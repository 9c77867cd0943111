"""The page that `edgesent report` makes."""

import math
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from edgesent.metrics import Estimate, wilson_interval
from edgesent_bench.pages.charts import bar_chart, line_chart
from edgesent_bench.pages.frontier import accuracy_chart, is_plottable, shape_charts
from edgesent_bench.pages.markup import Child, note, page, section, table, tag, with_interval
from edgesent_bench.results import Stored, record, reference_ensembles, reference_run
from edgesent_bench.summary import ensemble_sheet, headline, sheets
from edgesent_bench.verdict import mean_accuracy, pairs_in, verdict

_CURVES = {
    "train_loss": ("Training loss", 1),
    "dev_loss": ("Dev loss", 1),
    "train_accuracy": ("Training accuracy, per cent", 100),
    "dev_accuracy": ("Dev accuracy, per cent", 100),
}


def render(runs: Sequence[Stored], ensembles: Sequence[Stored]) -> bytes:
    paper = record("paper")
    return page(
        "The trapezoid against the normal network",
        verdict(runs[0]),
        _savings(runs),
        _papers_figures(paper["runs"]),
        _quantizing(paper["runs"]),
        _frontier(runs),
        _ensembles([*ensembles, *reference_ensembles()]),
        _claims(paper),
        *map(_measurements, runs),
    )


def _savings(runs: Sequence[Stored]) -> Element:
    def rows() -> Iterator[list[str]]:
        for run in runs:
            for pair in pairs_in(run):
                ours, theirs = (
                    sum(r["parameters"].values()) for r in (pair.trapezoid, pair.normal)
                )
                yield [
                    run["machine"]["processor"],
                    pair.name,
                    f"{pair.saving('parameters', 'network'):.1%}",
                    f"{1 - ours / theirs:.1%}",
                    f"{pair.saving('bytes'):.1%}",
                    _shown(pair.time_saving, "%"),
                    _shown(pair.accuracy_lead, " points"),
                ]

    head = [
        "machine",
        "",
        "parameters saved",
        "with the embedding",
        "file",
        "time",
        "accuracy gained",
    ]
    return section(
        "What it saves and costs",
        table(head, rows(), words=2),
        note(
            "Each ± is a 95% interval. That of time is over the rounds of one run. That of "
            "accuracy is over SST-2's test sentences and, for the paper's pair, three seeds; "
            "the distilled pair, en and en-normal, has one seed."
        ),
    )


def _papers_figures(networks: dict[str, list[Stored]]) -> Element:
    curves = (
        line_chart(
            title,
            "epoch",
            {
                name: [[scale * epoch[key] for epoch in seed["history"]] for seed in seeds]
                for name, seeds in networks.items()
            },
        )
        for key, (title, scale) in _CURVES.items()
    )
    bars = {name: list(seeds[0]["parameters"].values()) for name, seeds in networks.items()}
    parameters = bar_chart("Parameters", ("network", "embedding"), bars)
    return section(
        "The paper's figures, from our runs",
        tag("div", *curves, parameters, class_="charts"),
        note("SST-2, with a line for each seed. The epoch that does best on dev data is kept."),
    )


def _quantizing(networks: dict[str, list[Stored]]) -> Element:
    distilled = record("en")
    everyone = networks | {"en": [distilled["en"]], "en-normal": [distilled["normal"]]}

    def cell(seeds: list[Stored], key: str) -> Element:
        mean, rows = mean_accuracy(seeds, "test", key), seeds[0]["held_out"]["test"]["rows"]
        return with_interval(mean, wilson_interval(round(mean * rows), rows))

    rows: Iterator[list[Child]] = (
        [
            f"{name} {'/'.join(map(str, seeds[0]['units']))}",
            cell(seeds, "keras_accuracy"),
            cell(seeds, "accuracy"),
            ", ".join(f"{100 * seed['held_out']['test']['accuracy']:.1f}" for seed in seeds),
        ]
        for name, seeds in everyone.items()
    )
    return section(
        "Float against int8",
        table(["network", "float", "int8", "int8, by seed"], rows),
        note("Accuracy on SST-2's test sentences: the mean over seeds, and its 95% interval."),
    )


def _frontier(runs: Sequence[Stored]) -> Element:
    plotted = [run for run in runs if is_plottable(run)]
    with_peers = [run for run in plotted if _has_scored_peers(run)]
    ours = [] if with_peers else [reference_run()]
    charts = [*map(accuracy_chart, plotted + ours), accuracy_chart((with_peers + ours)[0], False)]
    return section(
        "Accuracy against time and size",
        tag("div", *charts, class_="charts"),
        note("The charts with peers are from the project's own x86 run.") if ours else None,
        tag("h3", "The search over shapes"),
        tag("div", *shape_charts(), class_="charts"),
        note(
            "Each shape changes one thing about the centre, and trained for one epoch. Agreement "
            "is good to about ±0.7 points. Times are from a run of their own, on x86."
        ),
    )


def _has_scored_peers(run: Stored) -> bool:
    return any(r["route"] != "edgesent" and r["accuracy"] is not None for r in run["results"])


def _ensembles(results: Sequence[Stored]) -> Element:
    def shown(figures: Stored) -> Element:
        return with_interval(figures["accuracy"], figures["accuracy_interval"])

    def parts(result: Stored) -> Iterator[Element]:
        sheet = ensemble_sheet(result)
        yield from (tag("h3", sheet.title), table(["", *sheet.head], sheet.rows))
        if device := result.get("device"):
            said = f"On the {device['rows']:,} that it never read, the device's {device['name']}"
            yield tag("p", f"{said} gets ", shown(device), ".")
        if agreed := result.get("one_label"):
            said = f"Some texts stand with both labels. On the other {agreed['rows']:,} rows"
            yield tag("p", f"{said}, all members get ", shown(agreed["stacks"]["all"]), ".")

    return section(
        "The ensemble, as a reference",
        note(
            "Trained on each corpus, for servers. Three members are the paper's four less the "
            "BiLSTM; five are its four and the n-gram model."
        ),
        *(part for result in results for part in parts(result)),
    )


def _claims(paper: Stored) -> Element:
    trapezoid, normal = (paper["runs"][name] for name in ("trapezoid", "normal"))
    saving = 1 - trapezoid[0]["parameters"]["network"] / normal[0]["parameters"]["network"]
    leads = {name: _shown(Estimate(**e), " points") for name, e in paper["trapezoid_lead"].items()}
    rows = [
        ["parameters that the trapezoid saves", "35.75%", f"{saving:.2%}"],
        ["its accuracy on SST-2", "about 89%", f"{mean_accuracy(trapezoid, 'test'):.1%}"],
        ["the normal network's", "about 89%", f"{mean_accuracy(normal, 'test'):.1%}"],
        ["its lead over the normal network", "about none", leads["normal"]],
        ["its lead over a single layer", "some", leads["single"]],
    ]
    return section(
        "Claimed against measured",
        table(["", "the paper", "here"], rows),
        note(
            "SST-2's training phrases overlap, and a random hold-out of them scores about 89%. "
            "These figures are from its real test sentences."
        ),
    )


def _measurements(run: Stored) -> Element:
    versions = ", ".join(f"{name} {v}" for name, v in run["machine"]["versions"].items())
    parts = (
        part
        for sheet in sheets(run)
        for part in (tag("h3", sheet.title), table(["", *sheet.head], sheet.rows))
    )
    method = f"{headline(run)}, {run['rounds']} rounds. With {versions}."
    return section(f"Measured on {run['machine']['processor']}", note(method), *parts)


def _shown(estimate: Estimate | None, unit: str) -> str:
    if estimate is None:
        return "not measured"
    if math.isinf(estimate.margin):
        return f"{100 * estimate.value:.1f}{unit}, in one round"
    return f"{100 * estimate.value:.1f} ± {100 * estimate.margin:.1f}{unit}"
