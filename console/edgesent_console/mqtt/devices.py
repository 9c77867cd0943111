"""The agents on the broker, and what is wrong with each."""

from typing import Any

from edgesent.mqtt.broker import Broker
from edgesent.mqtt.fleet import describe_agent
from edgesent.mqtt.handshake import caller_identity
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ROOT
from edgesent_console.mqtt.subscriber import Subscriber

Agent = dict[str, Any]

_THROTTLING = {
    "under_voltage": "Its power supply is too weak, so it runs slowly.",
    "too_hot": "It is too hot, so it runs slowly.",
}


class Devices(Subscriber):
    def __init__(self, broker: Broker) -> None:
        super().__init__(broker, caller_identity(), [f"{ROOT}+/status", f"{ROOT}+/health"])
        self._payloads: dict[tuple[str, str], bytes] = {}

    def agents(self) -> list[Agent]:
        """As `edgesent status` gives them. There are none while the broker is away."""
        payloads = self._payloads.copy()
        return [
            describe_agent(name, status, payloads.get((name, "health"), b""))
            for (name, leaf), status in sorted(payloads.items())
            if leaf == "status" and status
        ]

    def is_online(self, name: str) -> bool | None:
        """Whether that agent, or a member of that pool, is. None if the broker does not say."""
        found = [agent for agent in self.agents() if name in (agent["name"], agent.get("pool"))]
        return any(agent["status"] == "online" for agent in found) if found else None

    def close(self) -> None:
        super().close()
        self._payloads = {}

    def _handle(self, messages: list[Message]) -> None:
        for message in messages:
            name, _, leaf = message.topic.removeprefix(ROOT).partition("/")
            self._payloads[name, leaf] = message.payload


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
    if isinstance(update := agent.get("update"), dict) and update.get("refused"):
        problems.append(f"It refused a new model: {update['refused']}")
    return problems
