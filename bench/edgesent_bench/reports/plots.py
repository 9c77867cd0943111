"""Charts of one benchmark, drawn only from what it measured."""

from statistics import median
from xml.etree.ElementTree import Element

from edgesent_bench.reports.charts import BLUE, GREEN, ORANGE, Point, bar_chart, scatter_chart
from edgesent_bench.results.benchmark import EDGESENT, Benchmark, Measurement

TIME_AXIS, SIZE_AXIS = "µs from text to label", "kilobytes"

_LEGEND = {"distilled": BLUE, "other edgesent models": GREEN, "other runtimes and models": ORANGE}
_ABBREVIATIONS = {", int8": "", ", ONNX Runtime int8": " in ONNX", ", stock conversion": ", stock"}


def benchmark_charts(run: Benchmark) -> list[Element]:
    """Accuracy against time and against size. A run without accuracy gets a chart of its times."""
    scored = [result for result in run.results if result.accuracy is not None]
    if not scored:
        return _time_charts(run)
    # Accuracy over three labels and accuracy over two do not belong on one axis.
    scored = [result for result in scored if result.compared_labels == scored[0].compared_labels]
    if any(result.bundled_as == "en" for result in scored):  # the two points would overlap
        scored = [result for result in scored if not result.is_default]
    by_time = [_point(result, median(result.compared_us)) for result in scored]
    by_size = [_point(result, result.bytes / 1000) for result in scored]
    legend = {name: c for name, c in _LEGEND.items() if any(p.colour == c for p in by_time)}
    legend = legend if len(legend) > 1 else {}
    title = f"Per cent right of {run.data or 'the data'}"
    return [
        scatter_chart(f"{title}, on {run.machine.processor}", TIME_AXIS, by_time, legend),
        scatter_chart(f"{title}, by size", SIZE_AXIS, by_size, legend),
    ]


def _time_charts(run: Benchmark) -> list[Element]:
    bars = {
        model.short_name: [round(model.inference.p50_us), round(model.tokenizing.p50_us)]
        for model in run.models
        if model.inference and model.tokenizing
    }
    title = f"Median µs for a text, on {run.machine.processor}"
    return [bar_chart(title, ("inference", "tokenizing"), bars)] if bars else []


def _point(result: Measurement, x: float) -> Point:
    label = result.bundled_as or result.name
    for long, short in _ABBREVIATIONS.items():
        label = label.replace(long, short)
    colour = BLUE if (result.bundled_as or "").startswith(("auto", "en", "multi", "zh")) else GREEN
    return Point(
        x,
        100 * (result.accuracy or 0),
        colour if result.route == EDGESENT else ORANGE,
        label[:30],
        [100 * end for end in result.accuracy_interval or ()],
    )
