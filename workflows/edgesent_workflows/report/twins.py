"""The trapezoid beside its normal twin: which to use, and the figures behind that."""

from collections.abc import Callable, Iterator
from statistics import mean
from xml.etree.ElementTree import Element

from edgesent_bench.reports.markup import Child, note, section, table, tag, with_interval
from edgesent_bench.reports.significance import time_change
from edgesent_bench.reports.tables import with_margin
from edgesent_bench.results.benchmark import Measurement
from edgesent_workflows.report.figures import Result, Twins, TwinTimes

_HEAD = ["", "trapezoid", "normal", "difference"]


def recommendation(own: Result, twins: Twins) -> str:
    """Accuracy decides if it can. Otherwise the smaller network wins."""
    lead, times = twins.accuracy_lead, twins.times[0]
    shares = f"{own.accuracy:.1%} right against {twins.normal.accuracy:.1%}"
    change = time_change(times.trapezoid, times.normal)
    amount = f"{abs(change.value):.0%} {'less' if change.value < 0 else 'more'} time"
    speed = f"took {amount}" if abs(change.value) > change.margin else "was not clearly faster"
    speed = f"On {times.machine.processor}, the trapezoid {speed}."
    if lead.value < -lead.margin:
        return (
            "Use the normal network, normal/model.tflite, unless time is short: the trapezoid was "
            f"less accurate on your rows, with {shares}. {speed}"
        )
    accuracy = (
        f"it was more accurate on your rows, with {shares}"
        if lead.value > lead.margin
        else f"your {own.rows:,} rows cannot tell the two apart in accuracy ({shares})"
    )
    return f"Use the trapezoid, model.tflite: it is smaller, and {accuracy}. {speed}"


def twins_section(own: Result, twins: Twins) -> Element:
    both, newest = (own, twins.normal), twins.times[0]
    accuracies = (with_interval(each.accuracy, each.accuracy_interval) for each in both)
    rows: list[list[Child]] = [
        ["accuracy", *accuracies, with_margin(twins.accuracy_lead)],
        ["macro-F1", *(with_interval(each.macro_f1, each.macro_f1_interval) for each in both), ""],
        _row("parameters", newest, lambda m: m.parameters.network if m.parameters else 0),
        _row("bytes in the file", newest, lambda m: m.bytes),
    ]
    on_a_pi = any(each.machine.pi_model for each in twins.times)
    return section(
        "Trapezoid or normal network",
        tag("p", tag("b", twins.recommendation)),
        _table(rows),
        *(part for times in twins.times for part in _machine(times)),
        None if on_a_pi else tag("p", "It has not been timed on a Raspberry Pi."),
        tag(
            "p",
            "To add another machine's times to this page, copy the folder there and run ",
            tag("code", "edgesent compare FOLDER"),
            ".",
        ),
        note(twins.method),
        note(
            "Each ± and each small pair of figures is a 95% interval. Another --seed would also "
            "move the accuracy a little. The parameters leave out the embedding, which is alike in "
            "both. Times are for one thread, on your own texts."
        ),
    )


def _machine(times: TwinTimes) -> Iterator[Element]:
    *means, _ = _row("µs for a text", times, lambda m: mean(m.compared_us))
    yield tag("h3", f"On {times.machine.processor}")
    yield _table(
        [
            [*means, with_margin(time_change(times.trapezoid, times.normal), "%")],
            _row("µs, 95th percentile", times, lambda m: m.p95_us or 0),
            _row("MiB of memory", times, lambda m: m.resident_mib),
        ]
    )
    if (load := times.machine.under_load) and load.throttling:
        yield note(f"The machine was throttled ({', '.join(load.throttling)}), so it ran slowly.")


def _row(name: str, times: TwinTimes, figure: Callable[[Measurement], float]) -> list[Child]:
    ours, theirs = figure(times.trapezoid), figure(times.normal)
    return [name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs - 1:+.1%}"]


def _table(rows: list[list[Child]]) -> Element:
    return tag("div", table(_HEAD, rows), class_="compact")
