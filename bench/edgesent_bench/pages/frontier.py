"""Accuracy against time and size: among the peers, and among the shapes that we searched."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from edgesent.metrics import wilson_interval
from edgesent_bench.pages.charts import BLUE, GREEN, GREY, ORANGE, Point, scatter_chart
from edgesent_bench.results import Stored, record

_TIME, _SIZE = "µs from text to label", "kilobytes"
_LEGEND = {"distilled": BLUE, "other edgesent": GREEN, "other runtimes and models": ORANGE}
_SHORT = {
    ", int8": "",
    ", ONNX Runtime int8": " in ONNX",
    ", stock conversion": ", stock",
}


def is_plottable(run: Stored) -> bool:
    return any(_accuracy(run, result) for result in run["results"])


def accuracy_chart(run: Stored, by_time: bool = True) -> Element:
    points = []
    for result in run["results"]:
        if found := _accuracy(run, result):
            accuracy, interval = found
            x = result["mean_us"] if by_time else result["bytes"] / 1000
            ends = interval and [100 * end for end in interval]
            points.append(Point(x, 100 * accuracy, _colour(result), _label(result), ends))
    is_labelled = any(result["accuracy"] is not None for result in run["results"])
    data = (run["data"] or "the data") if is_labelled else "sst2"
    where = f", on {run['machine']['processor']}" if by_time else ", by size"
    legend = {name: c for name, c in _LEGEND.items() if any(p.colour == c for p in points)}
    return scatter_chart(
        f"Per cent right of {data}{where}", _TIME if by_time else _SIZE, points, legend
    )


def shape_charts() -> list[Element]:
    shapes = record("shapes")["results"]

    def chart(title: str, across: str, places: Sequence[float]) -> Element:
        names = [shape["name"].rpartition("-")[0] for shape in shapes]
        points = [
            Point(x, 100 * shape["agreement"], BLUE if name == "shipped" else GREY, name)
            for x, shape, name in zip(places, shapes, names, strict=True)
        ]
        return scatter_chart(f"Per cent agreement with the teacher, {title}", across, points, {})

    return [
        chart("by time", _TIME, [shape["mean_us"] for shape in shapes]),
        chart("by size", _SIZE, [shape["bytes"] / 1000 for shape in shapes]),
    ]


def _accuracy(run: Stored, result: Stored) -> tuple[float, Sequence[float] | None] | None:
    """As measured; or, in a run with no labels, as a bundled English model brings it along."""
    if result["accuracy"] is not None:
        return result["accuracy"], result.get("accuracy_interval")
    if result.get("bundled_as", "zh") == "zh" or any(r["accuracy"] for r in run["results"]):
        return None
    test = result["held_out"]["test"]
    return test["accuracy"], wilson_interval(round(test["accuracy"] * test["rows"]), test["rows"])


def _colour(result: Stored) -> str:
    if result["route"] != "edgesent":
        return ORANGE
    return BLUE if result.get("bundled_as", "").startswith(("en", "zh")) else GREEN


def _label(result: Stored) -> str:
    name = str(result.get("bundled_as", result["name"]))
    for long, short in _SHORT.items():
        name = name.replace(long, short)
    return name[:30]
