"""Old names, until their users have switched."""

from dataclasses import asdict
from typing import Any

from edgesent_bench.timing.candidates import Candidate
from edgesent_bench.timing.host import processor
from edgesent_bench.timing.latency import time_model


def measure_briefly(candidate: Candidate, texts: list[str]) -> dict[str, Any]:
    return {"processor": processor(), **asdict(time_model(candidate.path, texts))}
