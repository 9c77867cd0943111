"""A benchmark as tables of text, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from edgesent_bench.results import Stored


class Sheet(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]


def headline(run: Stored) -> str:
    machine, texts = run["machine"], f"{run['texts']:,} texts"
    where = f"{machine['processor']} ({machine['architecture']})"
    parts = [where, "one thread", f"{texts} of {run['data']}" if run["data"] else texts]
    load = machine.get("under_load", {})
    if load.get("temperature_c") is not None:
        parts.append(f"{load['temperature_c']} °C under load")
    return ", ".join([*parts, *(load.get("throttling") or ())])


def sheets(run: Stored) -> Iterator[Sheet]:
    results = run["results"]
    yield _sheet(
        "Text to label, in µs",
        results,
        {
            "accuracy": ("accuracy", ".1%"),
            "mean": ("mean_us", ",.0f"),
            **{share: (f"{share}_us", ",.0f") for share in ("p50", "p95", "p99")},
            "tokenizing p50": ("tokenizing.p50_us", ",.0f"),
            "inference p50": ("inference.p50_us", ",.0f"),
            "batched": ("batched_us", ",.0f"),
        },
    )
    yield _sheet(
        "Size and cost",
        results,
        {
            "parameters": ("parameters.network", ","),
            "embedding": ("parameters.embedding", ","),
            "multiply-adds": ("multiply_adds", ","),
            "bytes": ("bytes", ","),
            "MiB": ("resident_mib", ".0f"),
            "cold start ms": ("cold_start_ms", ",.0f"),
        },
    )
    readers = [result for result in results if result["lengths"]]
    rows = [[result["name"], *map(_length_cell, result["lengths"])] for result in readers]
    lengths = [f"{length['tokens']:,}" for length in readers[0]["lengths"]]
    yield Sheet("By tokens: median ms (peak MiB)", lengths, rows)
    if mqtt := run["mqtt"]:
        yield _sheet(
            "Through MQTT, at QoS 1",
            [mqtt["agent"] | {"name": mqtt["model"]}, mqtt["echo"] | {"name": "bare echo"}],
            {
                **{f"{n} µs": (f"round_trip.{n}_us", ",.0f") for n in ("p50", "p95", "p99")},
                "requests a second": ("requests_a_second", ","),
                "MiB": ("resident_mib", ".0f"),
            },
        )
    if rows := [[what, f"{ratio:.2f}x"] for what, ratio in _ratios(run)]:
        yield Sheet("Side by side", ["ratio"], rows)


def ensemble_sheet(result: Stored) -> Sheet:
    def accuracy(figures: Stored | None) -> str:
        if figures is None:
            return "-"
        low, high = figures["accuracy_interval"]
        return f"{figures['accuracy']:.1%} ± {50 * (high - low):.1f}"

    claims, rows = result.get("claimed", {}), []
    for name, figures in (result["members"] | result["stacks"]).items():
        shown = name if name in result["members"] else f"{name} members, stacked"
        costs = _cell(figures, "training_s", ",.0f"), _cell(figures, "batched_us", ",.0f")
        rows.append([shown, accuracy(figures), accuracy(figures.get("average")), *costs])
        rows[-1] += [_cell(claims, name, ".2%")] if claims else []
    head = ["accuracy", "plain average", "training s", "µs a text", *["claimed"] * bool(claims)]
    return Sheet(f"{result['data']}, {result['rows']:,} test rows", head, rows)


def bundled(run: Stored, name: str) -> Stored | None:
    return next((result for result in run["results"] if result.get("bundled_as") == name), None)


def _ratios(run: Stored) -> Iterator[tuple[str, float]]:
    first, paper = run["results"][0], bundled(run, "trapezoid")
    name = first["name"]
    peers = {r.get("weights_of"): r for r in run["results"] if r["route"] == "onnxruntime"}
    if paper and (peer := peers.get(paper["model"])):
        against = "speed against the paper's network in ONNX Runtime"
        if first is not paper:
            yield f"{name}: {against}", peer["mean_us"] / first["mean_us"]
        yield f"{name}, batched: {against}", peer["mean_us"] / first["batched_us"]
        yield f"{paper['name']}: {against}", peer["mean_us"] / paper["mean_us"]
    if mqtt := run["mqtt"]:
        agent, echo = mqtt["agent"], mqtt["echo"]
        trip = agent["round_trip"]["p50_us"] / echo["round_trip"]["p50_us"]
        yield "the agent's round trip against the echo's", trip
        rate = agent["requests_a_second"] / echo["requests_a_second"]
        yield "the agent's rate against the echo's", rate
    if run["import_ms"]:
        ratio = first["cold_start_ms"] / run["import_ms"]
        yield f"{name}: cold start against importing numpy and the interpreter", ratio


def _sheet(title: str, results: list[Stored], columns: dict[str, tuple[str, str]]) -> Sheet:
    rows = [[r["name"], *(_cell(r, *column) for column in columns.values())] for r in results]
    return Sheet(title, list(columns), rows)


def _length_cell(length: Stored) -> str:
    return f"{length['p50_us'] / 1e3:,.2f} ({_cell(length, 'peak_mib', '.0f')})"


def _cell(value: Any, path: str, form: str) -> str:
    for key in path.split("."):
        value = (value or {}).get(key)
    return "-" if value is None else format(value, form)
