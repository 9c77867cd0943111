"""The interface between the agent's loop and each thing that the agent does."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paho.mqtt.client import topic_matches_sub

from edgesent.agent.pending import PendingRequest
from edgesent.mqtt.message import Message

# The agent's connections are named by the suffix of their client ids. A suffix starts with a
# slash, which no agent's name has, so two agents never have the same id.
MAIN, PUBLISHER = "", "/out"

_SHARED_PREFIX = re.compile(r"^\$(share/[^/]+|queue)/")


@dataclass(frozen=True)
class Subscription:
    topic_filter: str
    connection: str = MAIN
    """A new suffix opens another connection, with a persistent session unless `group` is set.

    Messages on `PUBLISHER` come at QoS 0, and are handled at once. That suits small notices.
    """
    group: str | None = None
    """Makes it a shared subscription: each message goes to one member of this group."""

    @property
    def full_filter(self) -> str:
        return f"$share/{self.group}/{self.topic_filter}" if self.group else self.topic_filter

    @property
    def plain_filter(self) -> str:
        """A user may give `--listen` a shared subscription. Messages come without its prefix."""
        return _SHARED_PREFIX.sub("", self.topic_filter)

    @property
    def is_shared(self) -> bool:
        return self.full_filter != self.plain_filter

    def matches(self, topic: str) -> bool:
        return topic == self.topic_filter or topic_matches_sub(self.plain_filter, topic)


class Feature:
    """A part of the agent that owns some topics. It never touches a connection itself."""

    subscriptions: Sequence[Subscription] = ()

    def start(self) -> None:
        """Called once, before the agent first connects. Checking settings does not call it."""

    def handle(self, message: Message) -> PendingRequest | None:
        """Act on a message. Return a request to have its texts scored and its reply published."""
        return None

    def reply_topics(self, level: str) -> Iterable[str]:
        """Example topics that it replies on, for `doctor` to try. Use `level` for a wildcard."""
        return ()

    def announce(self) -> Iterable[Message]:
        """What to publish each time the agent connects, and whenever the models change."""
        return ()

    def poll(self) -> Iterable[Message]:
        """What to publish now. This is called several times a second while the agent is online."""
        return ()

    def health(self) -> dict[str, object]:
        """Its own fields of the health message, which is published again when they change."""
        return {}
