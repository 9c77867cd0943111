"""One whole run: text to label, then cold starts, then MQTT."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from edgesent.examples import Examples
from edgesent_bench.processes import MOSQUITTO_HINT, find_program
from edgesent_bench.results.benchmark import EDGESENT, Benchmark
from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.cold_start import cold_starts
from edgesent_bench.timing.host import condition, describe_machine
from edgesent_bench.timing.latency import measure
from edgesent_bench.timing.mqtt import measure_mqtt

log = logging.getLogger(__name__)

OPTIONAL_PARTS = ("lengths", "cold-start", "mqtt")


def run_benchmark(
    entries: Sequence[tuple[Candidate, Examples]],
    data: str | None,
    rounds: int,
    scratch: Path,
    without: Collection[str] = (),
) -> Benchmark:
    """Models come before peers. The first is the one that the agent serves."""
    before = condition()
    results = measure(entries, rounds, with_lengths="lengths" not in without)
    machine = describe_machine(before, under_load=condition())

    (served, examples), import_ms, mqtt = entries[0], None, None
    if "cold-start" not in without:
        log.info("timing cold starts")
        models = [each.source for each, _ in entries if each.description.route == EDGESENT]
        import_ms, cold_start_ms = cold_starts(models, rounds)
        for at, milliseconds in enumerate(cold_start_ms):
            results[at] = replace(results[at], cold_start_ms=milliseconds)
    if "mqtt" not in without:
        if find_program("mosquitto"):
            log.info("timing MQTT")
            mqtt = measure_mqtt(served, examples.texts, rounds, scratch)
        else:
            log.info("MQTT is not timed, since it needs Mosquitto: %s", MOSQUITTO_HINT)
    return Benchmark(
        date=datetime.now(UTC).date().isoformat(),
        machine=machine,
        data=data,
        texts=len(examples),
        rounds=rounds,
        import_ms=import_ms,
        mqtt=mqtt,
        results=results,
    )
