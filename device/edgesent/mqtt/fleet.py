"""The agents that a broker knows of, from their retained status and health."""

import time
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

import orjson

from edgesent.errors import BrokerError
from edgesent.machine import RELEASE_DATE
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Connection
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import ROOT, UNUSED, Topics

# Nothing marks the last retained message, so we wait for a pause.
_QUIET_SECONDS = 0.5
_MAX_CLOCK_SKEW_SECONDS = 5
_MISSED_REPORTS_UNTIL_STALE = 2


class Watch:
    """The last message on each of the agents' status and health topics, and on `more`."""

    def __init__(
        self,
        connection: Connection,
        name: str | None = None,
        more: Iterable[str] = (),
        timeout: float = 30.0,
    ) -> None:
        self.connection = connection
        self.payloads: dict[str, bytes] = {}
        broker, deadline = connection.broker, time.monotonic() + timeout
        if not connection.capabilities.retain:
            raise BrokerError(
                f"{broker} keeps no retained messages (retain_available), so it cannot list agents"
            )
        if name is None and not connection.capabilities.wildcards:
            raise BrokerError(f"{broker} has no wildcard subscriptions; give --name")
        # AWS IoT sends no retained message to a wildcard, so a known name is subscribed to exactly.
        level = "+" if name is None else Topics.of(name).name
        filters = f"{ROOT}{level}/status", f"{ROOT}{level}/health", *more
        connection.subscribe(dict.fromkeys(filters, 0))
        connection.unsubscribe(UNUSED)  # Mosquitto answers this after the retained messages.
        connection.wait_until(lambda: connection.is_subscribed)
        self._last_retained = time.monotonic()
        while time.monotonic() < min(self._last_retained + _QUIET_SECONDS, deadline):
            self.poll()

    def poll(self) -> None:
        exchange([self.connection], _QUIET_SECONDS / 5)
        for message in self.connection.take_messages():
            if message.payload:  # `doctor` may send an empty one
                self.payloads[message.topic] = message.payload
            if message.retain:
                self._last_retained = time.monotonic()

    def agents(self) -> list[dict[str, Any]]:
        names = (topic.split("/")[1] for topic in self.payloads if topic.endswith("/status"))
        return [
            describe_agent(
                name,
                self.payloads[f"{ROOT}{name}/status"],
                self.payloads.get(f"{ROOT}{name}/health", b""),
            )
            for name in sorted(names)
        ]


def list_agents(
    broker: Broker, name: str | None = None, timeout: float = 30.0
) -> list[dict[str, Any]]:
    with closing(connect(broker, caller_identity(), timeout)) as connection:
        return Watch(connection, name, timeout=timeout).agents()


def describe_agent(name: str, status: bytes, report: bytes) -> dict[str, Any]:
    """An agent's health, with its `name`, its `status`, and the `age_s` and `stale` of that."""
    health: dict[str, Any] = {}
    age, is_stale = None, True
    with suppress(orjson.JSONDecodeError, TypeError, KeyError):
        health = {**orjson.loads(report)}
        # A report from a wrong clock says nothing about its age.
        elapsed = time.time() - health["time"]
        if elapsed > -_MAX_CLOCK_SKEW_SECONDS and health["time"] > RELEASE_DATE.timestamp():
            age = max(round(elapsed), 0)
            allowed = _MISSED_REPORTS_UNTIL_STALE * health["interval_s"] + _MAX_CLOCK_SKEW_SECONDS
            is_stale = age > allowed
    if not isinstance(health.get("update"), dict):
        health["update"] = None
    shown = status[:20].decode(errors="replace")
    return health | {"name": name, "status": shown, "age_s": age, "stale": is_stale}
