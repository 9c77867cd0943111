"""Results as tables of text, for the terminal and the page alike."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean, median
from typing import NamedTuple

from edgesent.metrics import Estimate
from edgesent_bench.reports.significance import accuracy_lead, time_change
from edgesent_bench.results.benchmark import Benchmark, Measurement, MqttTiming
from edgesent_bench.results.ensemble import EnsembleResult, Member, Stack

_BUSY_SLOWDOWN = 1.2


class TextTable(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()


def describe_run(run: Benchmark) -> str:
    machine, texts = run.machine, f"{run.texts:,} texts"
    parts = [f"{machine.processor} ({machine.architecture})", "one thread"]
    parts += [f"{texts} of {run.data}" if run.data else texts, f"{run.rounds} rounds"]
    if (load := machine.under_load) and load.temperature_c is not None:
        parts.append(f"{load.temperature_c} °C under load")
    return ", ".join([*parts, *((load and load.throttling) or ())])


def benchmark_tables(run: Benchmark) -> list[TextTable]:
    tables = _accuracy(run), _times(run), _sizes(run), _lengths(run), _mqtt(run.mqtt), _ratios(run)
    return [table for table in tables if table.rows]


def pair_table(first: Measurement, second: Measurement) -> TextTable:
    def counts(name: str, ours: int, theirs: int) -> list[str]:
        return [name, f"{ours:,}", f"{theirs:,}", f"{ours / theirs - 1:+.1%}"]

    pair, rows = (first, second), []
    if lead := accuracy_lead(*pair):
        rows.append(["accuracy", *(_cell(r.accuracy, ".1%") for r in pair), with_margin(lead)])
    times = (_cell(mean(r.compared_us)) for r in pair)
    rows.append(["µs for a text", *times, with_margin(time_change(*pair), "%")])
    if (a := first.parameters) and (b := second.parameters):
        rows.append(counts("parameters", a.network, b.network))
        rows.append(counts("with the embedding", a.network + a.embedding, b.network + b.embedding))
    rows.append(counts("bytes", first.bytes, second.bytes))
    return TextTable("", ["", first.short_name, second.short_name, "difference"], rows)


def ensemble_table(result: EnsembleResult) -> TextTable:
    def row(name: str, of: Member | Stack, shown: str, *more: str) -> list[str]:
        claimed = [_cell(result.claimed.get(name), ".2%")] if result.claimed else []
        return [shown, _accuracy_cell(of.accuracy, of.accuracy_interval), *more, *claimed]

    rows = [
        row(name, member, name, "-", _cell(member.training_s), _cell(member.batched_us))
        for name, member in result.members.items()
    ]
    for name, stack in result.stacks.items():
        average = _accuracy_cell(stack.average.accuracy, stack.average.accuracy_interval)
        rows.append(row(name, stack, f"{name} members, stacked", average, "-", "-"))
    head = ["", "accuracy", "plain average", "training s", "µs for a text"]
    title = f"{result.data}, {result.rows:,} test rows"
    return TextTable(title, head + ["claimed"] * bool(result.claimed), rows)


def with_margin(estimate: Estimate, unit: str = "") -> str:
    margin = "" if math.isinf(estimate.margin) else f" ± {100 * estimate.margin:.1f}"
    return f"{100 * estimate.value:+.1f}{margin}{unit}"


def _accuracy(run: Benchmark) -> TextTable:
    others = dict.fromkeys(label for result in run.results for label in result.other_answers)
    rows = [
        [
            r.name,
            _accuracy_cell(r.accuracy, r.accuracy_interval),
            _cell(None if r.accuracy is None else r.rows or run.texts),
            *(_cell(r.other_answers.get(label)) for label in others),
        ]
        for r in run.results
        if r.accuracy is not None or r.notes
    ]
    names: dict[str, list[str]] = {}
    for result in run.results:
        for note in result.notes:
            names.setdefault(note, []).append(result.short_name)
    notes = [
        note if len(whose) == len(rows) else f"{note} This applies to: {'; '.join(whose)}."
        for note, whose in names.items()
    ]
    head = ["", "right", "rows", *(f"said {label}" for label in others)]
    return TextTable("Accuracy", head, rows, notes)


def _times(run: Benchmark) -> TextTable:
    def figures(r: Measurement) -> Iterable[float | None]:
        steps = (step.p50_us if step else None for step in (r.tokenizing, r.inference))
        return r.mean_us, r.p50_us, r.p95_us, r.p99_us, *steps, r.batched_us

    head = ["", "mean", "p50", "p95", "p99", "tokenizing p50", "inference p50", "batched"]
    rows = [[result.name, *map(_cell, figures(result))] for result in run.results]
    slowdown = max(result.mean_us / mean(result.compared_us) for result in run.results)
    busy = (
        f"Other programs kept this computer busy, so these times are up to {slowdown:.1f} times "
        "those of an idle one. Comparisons of models use processor time instead."
    )
    return TextTable("Text to label, in µs", head, rows, [busy] * (slowdown > _BUSY_SLOWDOWN))


def _sizes(run: Benchmark) -> TextTable:
    def figures(r: Measurement) -> Iterable[float | None]:
        counts = (r.parameters.network, r.parameters.embedding) if r.parameters else (None, None)
        return *counts, r.multiply_adds, r.bytes, r.resident_mib, r.cold_start_ms

    head = ["", "parameters", "embedding", "multiply-adds", "bytes", "MiB", "cold start ms"]
    rows = [[result.name, *map(_cell, figures(result))] for result in run.results]
    return TextTable("Size and cost", head, rows)


def _lengths(run: Benchmark) -> TextTable:
    rows = [
        [r.name, *(f"{n.p50_us / 1e3:,.2f} ({_cell(n.peak_mib)})" for n in r.lengths)]
        for r in run.results
        if r.lengths
    ]
    head = ["", *(f"{length.tokens:,}" for length in run.results[0].lengths)]
    return TextTable("By tokens: median ms (peak MiB)", head, rows)


def _mqtt(mqtt: MqttTiming | None) -> TextTable:
    servers = {mqtt.model: mqtt.agent, "bare echo": mqtt.echo} if mqtt else {}
    rows = [
        [name, *map(_cell, (*vars(s.round_trip).values(), s.requests_a_second, s.resident_mib))]
        for name, s in servers.items()
    ]
    head = ["", "p50 µs", "p95 µs", "p99 µs", "requests a second", "MiB"]
    return TextTable("Through MQTT, at QoS 1", head, rows)


def _ratios(run: Benchmark) -> TextTable:
    def ratios() -> Iterator[tuple[str, float]]:
        first, name = run.results[0], run.results[0].short_name
        bundled = {r.bundled_as: r for r in run.models}
        paper = bundled.get("trapezoid")
        for peer in run.results:
            if peer.route == "vader":
                yield from _speedups(first, peer, peer.name)
            elif peer.route == "onnxruntime" and paper and peer.weights_of == paper.model:
                against = "the paper's trapezoid in ONNX Runtime"
                yield from _speedups(first, peer, against)
                if first is not paper:  # the same weights on the two runtimes
                    yield next(_speedups(paper, peer, against))
        if first.is_default and (english := bundled.get("en")):
            routing = median(first.compared_us) / median(english.compared_us)
            yield f"{name}: time against en, which chooses no language", routing
        if run.mqtt:
            agent, echo = run.mqtt.agent, run.mqtt.echo
            round_trip = agent.round_trip.p50_us / echo.round_trip.p50_us
            yield "the agent's median round trip against the echo's", round_trip
            rate = agent.requests_a_second / echo.requests_a_second
            yield "the agent's rate against the echo's", rate
        if run.import_ms and first.cold_start_ms:
            cold_start = first.cold_start_ms / run.import_ms
            yield f"{name}: cold start against importing numpy and the interpreter", cold_start

    return TextTable("Side by side", ["", "ratio"], [[what, f"{r:.2f}x"] for what, r in ratios()])


def _speedups(model: Measurement, peer: Measurement, against: str) -> Iterator[tuple[str, float]]:
    name, peer_us = model.short_name, median(peer.compared_us)
    yield f"{name}: speed against {against}", peer_us / median(model.compared_us)
    if batched_us := model.batched_processor_us or model.batched_us:
        yield f"{name}, batched: speed against {against}", peer_us / batched_us
        if peer.batched_processor_us:
            yield f"both batched: speed against {against}", peer.batched_processor_us / batched_us


def _accuracy_cell(accuracy: float | None, interval: tuple[float, float] | None) -> str:
    margin = f" ± {50 * (interval[1] - interval[0]):.1f}" if interval else ""
    return _cell(accuracy, ".1%") + margin


def _cell(value: float | None, form: str = ",.0f") -> str:
    return "-" if value is None else format(value, form)
