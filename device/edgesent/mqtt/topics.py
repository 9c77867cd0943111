"""The topics of the wire contract, and what makes a topic or a filter safe to use."""

from dataclasses import dataclass

from edgesent.errors import ConfigError
from edgesent.machine import default_name

ROOT = "edgesent/"
ONLINE, OFFLINE = b"online", b"offline"

_LONGEST_NAME = 100
# Brokers drop a client that publishes to a topic past their own limits.
_LONGEST_TOPIC, _DEEPEST_TOPIC = 512, 32


@dataclass(frozen=True)
class Topics:
    name: str
    request: str
    reply: str
    scored: str
    status: str
    health: str
    ask: str
    state: str

    @classmethod
    def of(cls, name: str | None) -> "Topics":
        """The topics of the agent or pool with this name, by default the machine's."""
        if name is None:
            name = default_name()
        if "/" in name or len(name) > _LONGEST_NAME or not is_plain_topic(name):
            raise ConfigError(
                f"the name {name[:_LONGEST_NAME]!r} cannot be part of a topic: "
                f"use 1 to {_LONGEST_NAME} printable characters, without /, + or #"
            )
        leaves = ("request", "reply", "scored", "status", "health", "ask", "state")
        return cls(name, *(f"{ROOT}{name}/{leaf}" for leaf in leaves))


def is_plain_topic(topic: str) -> bool:
    return (
        0 < len(topic) <= _LONGEST_TOPIC
        and topic.isprintable()
        and topic.count("/") < _DEEPEST_TOPIC
        and "+" not in topic
        and "#" not in topic
    )


def check_filter(topic_filter: str) -> None:
    *levels, last = topic_filter.split("/")
    literal = [level for level in levels if level != "+"] + [last] * (last not in ("+", "#"))
    if not topic_filter or not is_plain_topic("/".join(["x", *literal])):
        raise ConfigError(
            f"{topic_filter!r} is not a topic filter: + stands for one whole level, "
            "and # for all the levels that are left"
        )
