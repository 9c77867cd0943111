"""The agents that a broker knows of, from their retained status and health."""

import time
from contextlib import closing, suppress
from typing import Any

import orjson

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.client import caller_identity
from edgesent.mqtt.topics import ROOT
from edgesent.mqtt.transport import connect, exchange

# Nothing marks the last retained message, so a pause has to.
_QUIET_SECONDS = 0.5
_MAX_SECONDS = 30.0


def list_agents(broker: Broker) -> list[dict[str, Any]]:
    retained: dict[tuple[str, str], bytes] = {}
    with closing(connect(broker, caller_identity())) as connection:
        connection.subscribe({f"{ROOT}+/status": 0, f"{ROOT}+/health": 0})
        connection.wait_until(lambda: connection.is_subscribed)
        started = last_news = time.monotonic()
        while time.monotonic() < min(last_news + _QUIET_SECONDS, started + _MAX_SECONDS):
            exchange([connection], _QUIET_SECONDS / 5)
            for message in connection.take_messages():
                name, _, leaf = message.topic.removeprefix(ROOT).partition("/")
                retained[name, leaf] = message.payload
                last_news = time.monotonic() if message.retain else last_news
    return [
        {**_health(retained.get((name, "health"), b"")), "name": name, "status": _text(status)}
        for (name, leaf), status in sorted(retained.items())
        if leaf == "status" and status
    ]


def _text(payload: bytes) -> str:
    return payload[:20].decode(errors="replace")


def _health(payload: bytes) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(health := orjson.loads(payload), dict):
            return health
    return {}
