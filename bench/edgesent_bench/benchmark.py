"""One whole benchmark: models and peers, cold starts, and MQTT."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgesent_bench import results
from edgesent_bench.cold_start import cold_starts
from edgesent_bench.contestants import Entry
from edgesent_bench.host import condition, describe_host
from edgesent_bench.measure import measure
from edgesent_bench.messaging import measure_messaging
from edgesent_bench.processes import MOSQUITTO_HINT, find_program

log = logging.getLogger(__name__)


def benchmark(
    entries: Sequence[Entry], data: str | None, rounds: int, scratch: Path
) -> dict[str, Any]:
    """The first entry is one of our models, and the one that the agent serves."""
    before = condition()
    measured = measure(entries, rounds)
    under_load = condition()

    log.info("timing cold starts")
    ours = [at for at, (contestant, _) in enumerate(entries) if contestant.route == "edgesent"]
    imports, answers = cold_starts([entries[at][0].path for at in ours], rounds)
    for at, milliseconds in zip(ours, answers, strict=True):
        measured[at]["cold_start_ms"] = milliseconds

    (served, examples), mqtt = entries[0], None
    if find_program("mosquitto"):
        log.info("timing MQTT")
        figures = measure_messaging(served.path, examples.texts, rounds, scratch)
        mqtt = {"model": served.facts["model"], **figures}
    else:
        log.info("MQTT is not timed, since it needs Mosquitto: %s", MOSQUITTO_HINT)
    return {
        "format": results.FORMAT_VERSION,
        "date": datetime.now(UTC).date(),
        "machine": describe_host() | {"before": before, "under_load": under_load},
        "data": data,
        "texts": len(examples),
        "rounds": rounds,
        "import_ms": imports,
        "mqtt": mqtt,
        "results": measured,
    }
