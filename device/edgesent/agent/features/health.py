"""What the agent reports about itself. None of it is a user's text."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import orjson
import psutil

from edgesent import __version__, machine
from edgesent.agent.feature import PUBLISHER, Feature, Subscription
from edgesent.agent.models import ModelSet
from edgesent.config import AgentConfig
from edgesent.mqtt.capabilities import Capabilities
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ONLINE, Topics

log = logging.getLogger(__name__)

_RECENT_REQUESTS = 1_024


class Health(Feature):
    def __init__(
        self, config: AgentConfig, models: ModelSet, features: Iterable[Feature] = ()
    ) -> None:
        self._config, self._topics, self._models = config, Topics.of(config.name), models
        self._features = features
        self._announced_fields: dict[str, object] = {}
        self.subscriptions = [Subscription(self._topics.health, PUBLISHER)]
        self.capabilities = Capabilities()
        self.name_is_taken = False
        self._counts = dict.fromkeys(
            ("requests", "texts", "errors", "overloaded", "connections"), 0
        )
        self._instance = secrets.token_hex(4)
        self._started = self._last_report = time.monotonic()
        self._latencies: deque[float] = deque(maxlen=_RECENT_REQUESTS)
        self._other_instance: tuple[object, int] = (None, 0)

    def record_connection(self, capabilities: Capabilities) -> None:
        self._counts["connections"] += 1
        self.capabilities = capabilities

    def record(self, texts: int, error_code: str | None, seconds: float) -> None:
        self._counts["requests"] += 1
        self._counts["texts"] += texts
        if error_code is None:
            self._latencies.append(seconds)
        else:
            self._counts["overloaded" if error_code == "overloaded" else "errors"] += 1

    def handle(self, message: Message) -> None:
        """Notice another agent with our name, which has connected again since its last report.

        Mosquitto 2.0 does not say why it disconnects a client, so this is the only sign. One report
        proves nothing, because it may be left from an earlier run.
        """
        with suppress(orjson.JSONDecodeError, TypeError, KeyError, ValueError):
            report, (instance, connections) = orjson.loads(message.payload), self._other_instance
            if report["instance"] == self._instance:
                return
            self._other_instance = report["instance"], int(report["connections"])
            if instance == report["instance"] and connections < self._other_instance[1]:
                self.name_is_taken = True
                log.error(
                    f"another agent is also named {self._topics.name!r}, and each disconnects the "
                    "other from the broker; give each a --name of its own"
                )

    def announce(self) -> Iterable[Message]:
        self._last_report, self._announced_fields = time.monotonic(), self._feature_fields()
        return [Message(self._topics.health, orjson.dumps(self._report()), retain=True)]

    def poll(self) -> Iterable[Message]:
        is_due = time.monotonic() >= self._last_report + self._config.health_interval
        if is_due or self._feature_fields() != self._announced_fields:
            yield from self.announce()
            if not self.capabilities.retain:  # a new subscriber could not learn it otherwise
                yield Message(self._topics.status, ONLINE)

    def _feature_fields(self) -> dict[str, object]:
        return {name: value for each in self._features for name, value in each.health().items()}

    def _report(self) -> dict[str, object]:
        recent = sorted(self._latencies)
        return {
            "model": self._models.id,
            "languages": self._models.languages,
            "version": __version__,
            "instance": self._instance,
            "pool": self._config.pool,
            "time": round(time.time()),
            "interval_s": self._config.health_interval,
            "session_expiry_s": self.capabilities.session_expiry,
            "uptime_s": round(time.monotonic() - self._started),
            **self._counts,
            "latency_ms": {
                f"p{share}": round(recent[len(recent) * share // 100] * 1e3, 3) if recent else None
                for share in (50, 95, 99)
            },
            "memory_mib": round(psutil.Process().memory_info().rss / (1 << 20), 1),
            "temperature_c": machine.temperature(),
            "throttling": machine.throttling(),
            **self._announced_fields,
        }
