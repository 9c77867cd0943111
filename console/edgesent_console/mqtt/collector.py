"""Keeping the texts that other systems publish."""

import secrets
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import orjson

from edgesent.agent.features.listening import Listening
from edgesent.config import AgentConfig
from edgesent.examples import skip_reason
from edgesent.mqtt.broker import Broker
from edgesent.mqtt.connection import Identity
from edgesent.mqtt.handshake import connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent_console.comments import MQTT, Comment, clean_place, clean_text, fingerprint
from edgesent_console.store import Store

_WAIT_SECONDS = 0.25


class Collector:
    """It reads messages as an agent's `--listen` does."""

    def __init__(self, config: AgentConfig, store: Store) -> None:
        self._config, self._store = config, store
        self._listening = Listening(replace(config, keep=("place",)))
        self.unreadable = 0

    def collect(self) -> Iterator[float]:
        filters = sorted(self._config.listen)
        # A session keeps its filters, and whoever knows its id can take it over.
        session = fingerprint(self._store.database.setting("identity"), filters)
        identity = Identity(f"console{session:x}", keep_session=True)
        with closing(connect(Broker.of(self._config), identity)) as connection:
            connection.subscribe(dict.fromkeys(filters, 1))
            while True:
                exchange([connection], _WAIT_SECONDS)
                self.store_texts(messages := connection.take_messages())
                for message in messages:  # only now, so that a kill loses none
                    connection.acknowledge(message)
                if connection.is_subscribed:
                    yield 0

    def store_texts(self, messages: list[Message]) -> None:
        self._store.add(filter(None, map(self._comment_in, messages)))

    def _comment_in(self, message: Message) -> Comment | None:
        if (pending := self._listening.handle(message)) is None:
            return None
        (text,) = pending.request.texts or [None]
        if not isinstance(text, str) or skip_reason(text := clean_text(text)):
            self.unreadable += 1
            return None
        place = orjson.loads(orjson.dumps(pending.request.echo.get("place")))
        place = self._place_in(message.topic) if place is None else str(place)
        return Comment(text, int(time.time()), self._fingerprint(message), MQTT, clean_place(place))

    def _place_in(self, topic: str) -> str:
        """The levels that wildcards stand for: `cafe`, in `feedback/cafe` under `feedback/#`."""
        matched = next((s for s in self._listening.subscriptions if s.matches(topic)), None)
        fixed = matched.plain_filter.split("/") if matched else []
        levels = enumerate(topic.split("/"))
        return "/".join(level for at, level in levels if fixed[at : at + 1] != [level])

    def _fingerprint(self, message: Message) -> int:
        """A broker repeats an unacknowledged message with its packet id, but also reuses ids."""
        repeatable = fingerprint(message.topic, message.payload, message.packet_id)
        if message.is_duplicate or (message.qos and not self._store.has(repeatable)):
            return repeatable
        return secrets.randbits(63)
