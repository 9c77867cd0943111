"""The topics of the wire contract, and what makes a topic or a filter safe to use."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from edgesent.errors import ConfigError
from edgesent.machine import default_name

ROOT = "edgesent/"
ONLINE, OFFLINE = b"online", b"offline"
UNUSED = f"{ROOT}unused"
"""Unsubscribing from it changes nothing, and gets an answer from the broker."""
# A fleet's topics. The id of its update key comes after PUSHES and MODELS.
PUSHES, MODELS = f"{ROOT}_fleet/push", f"{ROOT}_fleet/model"
TO_REVOKE, REVOKED = f"{ROOT}_fleet/revoke", f"{ROOT}_fleet/revoked"

_MAX_NAME_LENGTH = 100
# Brokers disconnect a client that publishes to a topic over their own limits.
_MAX_TOPIC_LENGTH, _MAX_TOPIC_LEVELS = 512, 32
# Wildcards, and what a receiver may disconnect for: controls, surrogates and noncharacters.
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[+#\0-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufeff{_PLANE_ENDS}]")
_WILDCARD_LEVEL = re.compile(r"(?<![^/])(?:\+(?![^/])|#\Z)")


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
    push: str

    @property
    def client_id(self) -> str:
        return f"edgesent-{self.name}"

    @classmethod
    def of(cls, name: str | None) -> "Topics":
        """The topics of the agent or pool with this name, by default the machine's."""
        if name is None:
            name = default_name()
        if "/" in name or len(name) > _MAX_NAME_LENGTH or not is_plain_topic(name):
            raise ConfigError(
                f"the name {name[:_MAX_NAME_LENGTH]!r} cannot be part of a topic: "
                f"use 1 to {_MAX_NAME_LENGTH} printable characters, without /, + or #"
            )
        leaves = ("request", "reply", "scored", "status", "health", "ask", "state", "push")
        return cls(name, *(f"{ROOT}{name}/{leaf}" for leaf in leaves))


def is_plain_topic(topic: str) -> bool:
    return (
        0 < len(topic) <= _MAX_TOPIC_LENGTH
        and topic.count("/") < _MAX_TOPIC_LEVELS
        and _FORBIDDEN.search(topic) is None
    )


def check_filter(topic_filter: str) -> None:
    if not is_plain_topic(_WILDCARD_LEVEL.sub("x", topic_filter)):
        raise ConfigError(
            f"{topic_filter!r} is not a topic filter: + stands for one whole level, "
            "and # for all the levels that are left"
        )


def filters_overlap(first: str, second: str) -> bool:
    """Whether some topic matches both."""
    for a, b in zip_longest(first.split("/"), second.split("/")):
        if "#" in (a, b):
            return True
        if None in (a, b) or (a != b and "+" not in (a, b)):
            return False
    return True
