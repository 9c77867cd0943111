"""The agents that a broker knows of, from their retained status and health."""

import time
from contextlib import closing, suppress
from typing import Any

import orjson

from edgesent.errors import BrokerError
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import ROOT, Topics

# Nothing marks the last retained message, so we wait for a pause.
_QUIET_SECONDS = 0.5
_MAX_CLOCK_SKEW_SECONDS = 5
_MISSED_REPORTS_UNTIL_STALE = 2


def list_agents(
    broker: Broker, name: str | None = None, timeout: float = 30.0
) -> list[dict[str, Any]]:
    """Each agent's health, with its `name`, its `status`, and the `age_s` and `stale` of that."""
    # AWS IoT sends no retained message to a wildcard, so a known name is subscribed to exactly.
    level = "+" if name is None else Topics.of(name).name
    retained: dict[tuple[str, str], bytes] = {}
    deadline = time.monotonic() + timeout
    with closing(connect(broker, caller_identity(), timeout)) as connection:
        if not connection.capabilities.retain:
            raise BrokerError(
                f"{broker} keeps no retained messages (retain_available), so it cannot list agents"
            )
        if name is None and not connection.capabilities.wildcards:
            raise BrokerError(f"{broker} has no wildcard subscriptions; give --name")
        connection.subscribe({f"{ROOT}{level}/status": 0, f"{ROOT}{level}/health": 0})
        connection.wait_until(lambda: connection.is_subscribed)
        last_retained = time.monotonic()
        while time.monotonic() < min(last_retained + _QUIET_SECONDS, deadline):
            exchange([connection], _QUIET_SECONDS / 5)
            for message in connection.take_messages():
                agent, _, leaf = message.topic.removeprefix(ROOT).partition("/")
                if message.payload:  # `doctor` may send an empty one
                    retained[agent, leaf] = message.payload
                last_retained = time.monotonic() if message.retain else last_retained
    return [
        _describe(agent, status, retained.get((agent, "health"), b""))
        for (agent, leaf), status in sorted(retained.items())
        if leaf == "status"
    ]


def _describe(name: str, status: bytes, report: bytes) -> dict[str, Any]:
    health: dict[str, Any] = {}
    age, is_stale = None, True
    with suppress(orjson.JSONDecodeError, TypeError, KeyError):
        health = {**orjson.loads(report)}
        # A report from the future comes from a wrong clock, and says nothing about its age.
        if (elapsed := time.time() - health["time"]) > -_MAX_CLOCK_SKEW_SECONDS:
            age = max(round(elapsed), 0)
            allowed = _MISSED_REPORTS_UNTIL_STALE * health["interval_s"] + _MAX_CLOCK_SKEW_SECONDS
            is_stale = age > allowed
    shown = status[:20].decode(errors="replace")
    return health | {"name": name, "status": shown, "age_s": age, "stale": is_stale}
