"""The end of every benchmark page: the records that ship with edgesent, marked as ours."""

from collections.abc import Sequence
from statistics import mean
from xml.etree.ElementTree import Element

from edgesent.metrics import Estimate, wilson_interval
from edgesent_bench.records import (
    RECORDS,
    EnglishRecord,
    Model,
    PaperRecord,
    ShapesRecord,
    load_record,
)
from edgesent_bench.reports.charts import BLUE, GREY, Point, bar_chart, line_chart, scatter_chart
from edgesent_bench.reports.markup import Child, note, section, table, tag, with_interval
from edgesent_bench.reports.plots import SIZE_AXIS, TIME_AXIS, benchmark_charts
from edgesent_bench.reports.sections import chart_grid, ensemble_parts
from edgesent_bench.reports.tables import with_margin
from edgesent_bench.results.benchmark import Benchmark
from edgesent_bench.results.ensemble import EnsembleResult

_CURVES = {
    "train_loss": ("Training loss", 1),
    "dev_loss": ("Dev loss", 1),
    "train_accuracy": ("Training accuracy, per cent", 100),
    "dev_accuracy": ("Dev accuracy, per cent", 100),
}


def project_figures() -> Element:
    paper, english = load_record(PaperRecord, "paper"), load_record(EnglishRecord, "en")
    return tag(
        "aside",
        tag("h1", "For reference: the edgesent project's own figures"),
        tag(
            "p",
            "Nothing below comes from your run. We measured it with our own models, on public "
            "data and an x86 computer, and it ships with edgesent.",
        ),
        _savings(paper, english),
        _claims(paper),
        _learning_curves(paper),
        _quantization(paper, english),
        section(
            "Our benchmark, with the peers",
            chart_grid(*benchmark_charts(load_record(Benchmark, "x86"))),
        ),
        _shapes(load_record(ShapesRecord, "shapes")),
        _ensembles(),
    )


def _savings(paper: PaperRecord, english: EnglishRecord) -> Element:
    def row(name: str, trapezoid: Model, normal: Model, lead: Estimate) -> list[str]:
        return [name, f"{_saving(trapezoid, normal):.1%}", with_margin(lead)]

    networks = paper.runs["trapezoid"][0], paper.runs["normal"][0]
    rows = [
        row("the paper's, from three seeds", *networks, paper.trapezoid_lead["normal"]),
        row("en, from one seed", english.en, english.normal, english.trapezoid_lead),
    ]
    return section(
        "Our trapezoids against our normal networks",
        table(["", "parameters saved", "lead in points"], rows),
        note(
            "The lead is in accuracy by polarity on SST-2's test sentences, with its 95% interval."
        ),
    )


def _claims(paper: PaperRecord) -> Element:
    trapezoid, normal = paper.runs["trapezoid"], paper.runs["normal"]
    leads = {name: with_margin(lead, " points") for name, lead in paper.trapezoid_lead.items()}
    saving = _saving(trapezoid[0], normal[0])
    rows = [
        ["parameters that the trapezoid saves", "35.75%", f"{saving:.2%}"],
        ["its accuracy on SST-2", "about 89%", f"{mean(_test_accuracies(trapezoid)):.1%}"],
        ["the normal network's", "about 89%", f"{mean(_test_accuracies(normal)):.1%}"],
        ["its lead over the normal network", "about none", leads["normal"]],
        ["its lead over a single layer", "some", leads["single"]],
    ]
    return section(
        "Our measurements against the paper's claims",
        table(["", "the paper", "ours"], rows),
        note(
            "SST-2's training phrases overlap, and a random hold-out of them scores about 89%. "
            "Our figures are from its real test sentences."
        ),
    )


def _learning_curves(paper: PaperRecord) -> Element:
    curves = (
        line_chart(
            title,
            "epoch",
            {
                name: [[scale * epoch[key] for epoch in run.history] for run in runs]
                for name, runs in paper.runs.items()
            },
        )
        for key, (title, scale) in _CURVES.items()
    )
    bars = {name: list(vars(runs[0].parameters).values()) for name, runs in paper.runs.items()}
    return section(
        "Our training of the paper's networks",
        chart_grid(*curves, bar_chart("Parameters", ("network", "embedding"), bars)),
        note("SST-2, with a line for each seed. The epoch that does best on dev data is kept."),
    )


def _quantization(paper: PaperRecord, english: EnglishRecord) -> Element:
    def row(name: str, seeds: Sequence[Model]) -> list[Child]:
        tests = [seed.held_out["test"] for seed in seeds]
        rows = tests[0].rows
        means = mean(test.keras_accuracy for test in tests), mean(_test_accuracies(seeds))
        return [
            f"{name} {'/'.join(map(str, seeds[0].units))}",
            *(with_interval(m, wilson_interval(round(m * rows), rows)) for m in means),
            ", ".join(f"{100 * test.accuracy:.1f}" for test in tests),
        ]

    rows = [row(name, seeds) for name, seeds in paper.runs.items()]
    rows += [row("en", [english.en]), row("en-normal", [english.normal])]
    return section(
        "Our models as float and as int8",
        table(["network", "float", "int8", "int8, by seed"], rows),
        note(
            "The mean accuracy over seeds, and its 95% interval. The paper's networks were tested "
            "on SST-2, and en and en-normal on the test rows of their recipe."
        ),
    )


def _shapes(record: ShapesRecord) -> Element:
    def chart(title: str, x_name: str, places: Sequence[float]) -> Element:
        names = [shape.name.rpartition("-")[0] for shape in record.results]
        points = [
            Point(x, 100 * shape.agreement, BLUE if name == "shipped" else GREY, name)
            for x, shape, name in zip(places, record.results, names, strict=True)
        ]
        return scatter_chart(f"Per cent agreement with the teacher, {title}", x_name, points, {})

    return section(
        "Our search over network shapes",
        chart_grid(
            chart("by time", TIME_AXIS, [shape.mean_us for shape in record.results]),
            chart("by size", SIZE_AXIS, [shape.bytes / 1000 for shape in record.results]),
        ),
        note(
            'Each shape differs from "centre" in one setting, and was trained for one epoch. '
            "The margin of agreement is about ±0.7 points. The times are from a run of their own."
        ),
    )


def _ensembles() -> Element | None:
    names = sorted(path.stem for path in RECORDS.glob("ensemble-*.json"))
    if not names:
        return None
    return section(
        "Our ensembles",
        note(
            "One was trained on each corpus. They are meant for servers. Four members are the "
            "paper's; three leave out its BiLSTM, and five add the n-gram model."
        ),
        *(part for name in names for part in ensemble_parts(load_record(EnsembleResult, name))),
    )


def _saving(trapezoid: Model, normal: Model) -> float:
    return 1 - trapezoid.parameters.network / normal.parameters.network


def _test_accuracies(seeds: Sequence[Model]) -> list[float]:
    return [seed.held_out["test"].accuracy for seed in seeds]
