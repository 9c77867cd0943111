"""What the agent tells the broker about itself. None of it is a user's text."""

import secrets
import time
from collections import deque
from contextlib import suppress

import orjson
import psutil

from edgesent import __version__, machine

_RECENT_REQUESTS = 1_024


class Health:
    def __init__(self, pool: str | None) -> None:
        self.counts = dict.fromkeys(("requests", "texts", "errors", "overloaded", "connections"), 0)
        self._pool = pool
        self._instance = secrets.token_hex(4)
        self._started = time.monotonic()
        self._latencies: deque[float] = deque(maxlen=_RECENT_REQUESTS)
        self._last_stranger: tuple[object, int] = (None, 0)

    def record(self, texts: int, error_code: str | None, seconds: float) -> None:
        self.counts["requests"] += 1
        self.counts["texts"] += texts
        if error_code is None:
            self._latencies.append(seconds)
        else:
            self.counts["overloaded" if error_code == "overloaded" else "errors"] += 1

    def report(self, model_id: str) -> bytes:
        recent = sorted(self._latencies)
        return orjson.dumps(
            {
                "model": model_id,
                "version": __version__,
                "instance": self._instance,
                "pool": self._pool,
                "uptime_s": round(time.monotonic() - self._started),
                **self.counts,
                "latency_ms": {
                    f"p{share}": round(recent[len(recent) * share // 100] * 1e3, 3)
                    if recent
                    else None
                    for share in (50, 95, 99)
                },
                "memory_mib": round(psutil.Process().memory_info().rss / (1 << 20), 1),
                "temperature_c": machine.temperature(),
                "throttling": machine.throttling(),
            }
        )

    def shows_a_namesake(self, report: bytes) -> bool:
        """Whether another agent with our name has connected again since we last saw its health.

        Mosquitto 2.0 does not say why it drops a client, so this is the only sign. One sighting
        proves nothing: it may be what an earlier run left.
        """
        with suppress(orjson.JSONDecodeError, TypeError, KeyError, ValueError):
            seen, before = orjson.loads(report), self._last_stranger
            if seen["instance"] != self._instance:
                self._last_stranger = seen["instance"], int(seen["connections"])
                return before[0] == seen["instance"] and before[1] < self._last_stranger[1]
        return False
