"""Answering requests, to the agent's own name and to its pool's."""

from collections.abc import Iterable

from paho.mqtt.client import topic_matches_sub

from edgesent.agent.feature import Feature, Subscription
from edgesent.agent.pending import PendingRequest
from edgesent.config import AgentConfig
from edgesent.errors import ConfigError, RequestError
from edgesent.mqtt import wire
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import ROOT, Topics, check_filter, is_plain_topic


class Requests(Feature):
    def __init__(self, config: AgentConfig) -> None:
        for topic_filter in config.allow_reply:
            check_filter(topic_filter)
        self._allowed = config.allow_reply
        own = Topics.of(config.name)
        self._default_topics = {own.request: own.reply}
        self.subscriptions = [Subscription(own.request)]
        if config.pool is not None:
            if (pool := Topics.of(config.pool)) == own:
                raise ConfigError("a pool needs a name of its own, not the agent's")
            self._default_topics[pool.request] = pool.reply
            self.subscriptions.append(Subscription(pool.request, "/pool", group=pool.name))

    def handle(self, message: Message) -> PendingRequest | None:
        if message.retain:  # an old request, which the broker replays at each subscription
            return None
        request, default = wire.parse_request(message.payload), self._default_topics[message.topic]
        topic = request.reply_to if message.response_topic is None else message.response_topic
        request.reply_to = None
        if topic is None:
            return PendingRequest(request, default, default)
        if isinstance(topic, str) and is_plain_topic(topic) and self._allows(topic, default):
            return PendingRequest(request, topic, default)
        request.error = RequestError(
            "bad_reply_topic", f"the reply topic must be {default} or a plain topic below it"
        )
        return PendingRequest(request, default, default)

    def reply_topics(self, level: str) -> Iterable[str]:
        return [f"{default}/{level}" for default in self._default_topics.values()]

    def _allows(self, topic: str, default: str) -> bool:
        """A caller must not be able to publish elsewhere with the agent's rights."""
        if f"{topic}/".startswith(f"{default}/"):
            return True
        # However wide the operator's filter, a reply never becomes an agent's request or status.
        if topic.startswith(ROOT) and topic.split("/")[2:3] != ["reply"]:
            return False
        return any(topic_matches_sub(allowed, topic) for allowed in self._allowed)
