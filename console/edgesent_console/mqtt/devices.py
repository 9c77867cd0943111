"""The agents on the broker, and what is wrong with each."""

import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.fleet import Watch
from edgesent.mqtt.handshake import caller_identity, connect

Agent = dict[str, Any]

_PAUSE_SECONDS = 0.5
_THROTTLING = {
    "under_voltage": "Its power supply is too weak, so it runs slowly.",
    "too_hot": "It is too hot, so it runs slowly.",
}


class Devices:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self.agents: list[Agent] = []
        """As `edgesent status` gives them. There are none while the broker is away."""
        self._has_looked = threading.Event()

    def watch(self) -> Iterator[float]:
        try:
            with closing(connect(self._broker, caller_identity())) as connection:
                watch = Watch(connection)
                while True:
                    self.agents = watch.agents()
                    self._has_looked.set()
                    yield _PAUSE_SECONDS
                    watch.poll()
        finally:
            self.agents = []
            self._has_looked.set()

    def is_online(self, name: str) -> bool | None:
        """Whether that agent, or a member of that pool, is. None if the broker does not say."""
        self._has_looked.wait()
        found = [agent for agent in self.agents if name in (agent["name"], agent.get("pool"))]
        return any(agent["status"] == "online" for agent in found) if found else None


def problems_of(agent: Agent) -> list[str]:
    if agent["status"] != "online":
        return ["It is switched off, or cannot reach the broker."]
    problems = [
        text for cause, text in _THROTTLING.items() if cause in str(agent.get("throttling"))
    ]
    if agent["stale"]:
        problems.append("Its reports are late. It may be frozen, or its clock may be wrong.")
    if agent.get("overloaded"):
        problems.append(f"It was too busy for {agent['overloaded']} requests since it started.")
    if refusal := (agent["update"] or {}).get("refused"):
        problems.append(f"It refused a new model: {refusal}")
    return problems
